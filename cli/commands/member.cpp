// What the clhsmd on this home is asked to do.
#include "cli/access/home.h"
#include "cli/output/list_filter.h"
#include "network/trust/group_record.h"
#include "support/patience.h"
#include "support/whole_file.h"

namespace clhsm::cli {

ExitStatus member_promote(const Options& options) {
    using namespace std::chrono_literals;
    const Home home(options);
    const std::filesystem::path request = network::promotion_request_file(home.path());
    const std::filesystem::path answer = network::promotion_answer_file(home.path());
    std::filesystem::remove(answer);
    write_whole_file(request, {}, IfPresent::replace);
    // Whichever side removes the request decides whether it counts.
    if (!keep_trying(5s, 20ms, [&] { return !std::filesystem::exists(request); }) && std::filesystem::remove(request))
        throw std::runtime_error("no clhsmd answers on " + in_quotes(home.path().string()) +
                                 "; start it with --promote");
    if (!keep_trying(60s, 20ms, [&] { return std::filesystem::exists(answer); }))
        throw std::runtime_error("clhsmd has begun the promotion, and has not ended it; see its log");
    const std::string refusal = read_text_if_present(answer, 65536);
    std::filesystem::remove(answer);
    if (!refusal.empty()) throw std::runtime_error(refusal);

    const network::GroupRecord group = network::read_group_record(home.path()).value_or(network::GroupRecord());
    print("This member is now the primary, by promotion " + std::to_string(group.promotion) + ".\n");
    for (const auto& [id, member] : group.members) {
        if (member.is_excused)
            print("Member " + in_quotes(member.name) + " has not heard of it. If it may still be serving, stop it.\n");
    }
    return all_good;
}

} // namespace clhsm::cli
