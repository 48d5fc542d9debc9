#include "cli/subscribers/asking.h"

#include <map>

namespace clhsm::cli {

std::vector<Asked> ask_all(const ArpfToken& token, clhsm_arpf_context context, clhsm_arpf_request request,
                           std::span<const Record> records) {
    std::map<std::pair<std::string, std::string>, std::vector<std::size_t>> groups;
    for (std::size_t i = 0; i < records.size(); i++)
        groups[{records[i].storage_key, records[i].algorithm}].push_back(i);
    std::vector<Asked> asked(records.size());
    for (const auto& [names, members] : groups) {
        std::vector<clhsm_arpf_request> requests;
        for (const std::size_t member : members) {
            request.key = records[member].keys.at(0).value;
            request.operator_key = records[member].keys.at(1).value;
            requests.push_back(request);
        }
        context.storage_key = names.first.c_str();
        context.algorithm = names.second.c_str();
        const ArpfToken::Answers answers = token.answer(context, requests);
        // The library words only the first failure.
        std::map<clhsm_arpf_status, std::string> reasons{{CLHSM_ARPF_OK, ""}};
        for (std::size_t i = 0; i < members.size(); i++) {
            const clhsm_arpf_status status = answers.all[i].status;
            if (!reasons.contains(status))
                reasons[status] =
                    reasons.size() == 1 ? answers.reason : token.answer(context, {&requests[i], 1}).reason;
            asked[members[i]] = {answers.all[i], reasons[status]};
        }
    }
    return asked;
}

} // namespace clhsm::cli
