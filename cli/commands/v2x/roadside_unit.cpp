#include "cli/commands/v2x/roadside_unit.h"

#include "cli/access/library_call.h"

#include <iostream>

namespace clhsm::cli {

void load_sources(clhsm_rsu* unit, const UnitOptions& options) {
    std::vector<clhsm_rsu_source> sources(options.sources.size());
    std::ranges::transform(options.sources, sources.begin(), [](const auto& source) {
        return clhsm_rsu_source{source.first, source.second.c_str(), nullptr, 0};
    });
    const std::string notes = call_library(clhsm_rsu_reload, unit, sources.data(), sources.size());
    if (!notes.empty()) std::cerr << "clhsm: warning: " + notes + "\n";
}

RoadsideUnit open_unit(const UnitOptions& options, const std::string& uri, const std::optional<Secret>& pin) {
    const clhsm_rsu_options chosen{sizeof chosen,
                                   uri.empty() ? nullptr : uri.c_str(),
                                   pin_pointer(pin),
                                   pin ? pin->size() : 0,
                                   options.max_signers,
                                   options.max_age_seconds * 1000000,
                                   options.is_signature_only ? 1 : 0,
                                   options.grace_us};
    clhsm_rsu* made = nullptr;
    call_library(clhsm_rsu_new, &chosen, &made);
    RoadsideUnit unit(made);
    for (const ProfileChange& change : options.profiles) change.apply_to(made);
    if (options.position) {
        const auto [country, region, subregion] = options.region_code;
        const clhsm_rsu_place place{sizeof place,
                                    options.position->latitude,
                                    options.position->longitude,
                                    static_cast<std::uint32_t>(options.max_distance),
                                    country,
                                    region,
                                    subregion};
        call_library(clhsm_rsu_set_place, made, &place);
    }
    load_sources(made, options);
    return unit;
}

} // namespace clhsm::cli
