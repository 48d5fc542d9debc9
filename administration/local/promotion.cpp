#include "administration/local/promotion.h"

#include "network/trust/group_record.h"
#include "support/patience.h"
#include "support/text.h"
#include "support/whole_file.h"

namespace clhsm::admin {

Promotion ask_for_promotion(const std::filesystem::path& home) {
    using namespace std::chrono_literals;
    const std::filesystem::path request = network::promotion_request_file(home);
    const std::filesystem::path answer = network::promotion_answer_file(home);
    std::filesystem::remove(answer);
    write_whole_file(request, {}, IfPresent::replace);
    // Whichever side removes the request decides whether it counts.
    if (!keep_trying(5s, 20ms, [&] { return !std::filesystem::exists(request); }) && std::filesystem::remove(request))
        throw std::runtime_error("no clhsmd answers on " + in_quotes(home.string()) + "; start it with --promote");
    if (!keep_trying(60s, 20ms, [&] { return std::filesystem::exists(answer); }))
        throw std::runtime_error("clhsmd has begun the promotion, and has not ended it; see its log");
    const std::string refusal = read_text_if_present(answer, 65536);
    std::filesystem::remove(answer);
    if (!refusal.empty()) throw std::runtime_error(refusal);

    const network::GroupRecord group = network::read_group_record(home).value_or(network::GroupRecord());
    Promotion promotion{group.promotion, {}};
    for (const auto& [id, member] : group.members) {
        if (member.is_excused) promotion.unaware.push_back(member.name);
    }
    return promotion;
}

} // namespace clhsm::admin
