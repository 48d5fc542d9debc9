#include "cli/commands/v2x/service_profile.h"

#include "cli/input/encodings.h"

namespace clhsm::cli {
namespace {

int flag_in(std::string_view text) {
    if (text != "yes" && text != "no") throw std::runtime_error(in_quotes(text) + " is neither yes nor no");
    return text == "yes" ? 1 : 0;
}

std::uint64_t form_in(std::string_view text) {
    constexpr std::array<std::string_view, 4> names{"any", "etsi", "cam", "denm"};
    const auto form = static_cast<std::size_t>(std::ranges::find(names, text) - names.begin());
    if (form == names.size()) throw std::runtime_error(in_quotes(text) + " is none of any, etsi, cam and denm");
    return form;
}

} // namespace

std::uint64_t microseconds_in(std::string_view text) {
    if (text == "any") return UINT64_MAX;
    double seconds = -1;
    const char* end = std::from_chars(text.data(), text.data() + text.size(), seconds, std::chars_format::fixed).ptr;
    if (end != text.data() + text.size() || !(seconds >= 0 && seconds <= UINT32_MAX))
        throw std::runtime_error(in_quotes(text) + " is neither a number of seconds, such as 0.04, nor `any`");
    return static_cast<std::uint64_t>(std::llround(seconds * 1e6));
}

std::optional<std::uint32_t> parse_psid(std::string_view text) {
    const std::size_t number = parse_decimal_or_hex(text).value_or(SIZE_MAX);
    return number <= UINT32_MAX ? std::optional(static_cast<std::uint32_t>(number)) : std::nullopt;
}

ProfileChange::ProfileChange(std::string_view text) {
    const std::string_view service = take_until(text, ':');
    const std::optional<std::uint32_t> psid = service == "other" ? psid_ : parse_psid(service);
    if (!psid || text.empty())
        throw std::runtime_error("needs a PSID or `other`, a colon and rules, such as 0x24:age=1,ahead=0.2");
    psid_ = *psid;
    while (!text.empty()) {
        std::string_view rule = take_until(text, ',');
        const std::string_view name = trim(take_until(rule, '='));
        add_rule(name, trim(rule));
    }
}

void ProfileChange::add_rule(std::string_view name, std::string_view value) {
    const auto assign = [&](auto field, auto parsed) {
        edits_.emplace_back([=](clhsm_rsu_profile& profile) { profile.*field = parsed; });
    };
    if (name == "age") return assign(&clhsm_rsu_profile::max_age_us, microseconds_in(value));
    if (name == "ahead") return assign(&clhsm_rsu_profile::max_ahead_us, microseconds_in(value));
    if (name == "undated") return assign(&clhsm_rsu_profile::allows_undated, flag_in(value));
    if (name == "until-expiry") return assign(&clhsm_rsu_profile::until_expiry, flag_in(value));
    if (name == "repeats") return assign(&clhsm_rsu_profile::allows_repeats, flag_in(value));
    if (name == "form") return assign(&clhsm_rsu_profile::form, form_in(value));
    throw std::runtime_error(in_quotes(name) + " is none of age, ahead, undated, until-expiry, repeats and form");
}

void ProfileChange::apply_to(clhsm_rsu* unit) const {
    clhsm_rsu_profile profile{};
    profile.size = sizeof profile;
    const bool is_read = clhsm_rsu_get_profile(unit, psid_, &profile) == CLHSM_RSU_OK;
    for (const auto& edit : edits_) edit(profile);
    if (!is_read || clhsm_rsu_set_profile(unit, psid_, &profile) != CLHSM_RSU_OK)
        throw std::runtime_error("the library did not take a --profile");
}

} // namespace clhsm::cli
