#pragma once

#include "cli/access/arpf_token.h"
#include "cli/subscribers/records.h"

namespace clhsm::cli {

struct Asked {
    clhsm_arpf_answer answer{};
    std::string reason; // empty if it is good
};

// Puts one question to records of any storage keys and algorithms. Those two come from each record, and so do the
// request's keys.
std::vector<Asked> ask_all(const ArpfToken& token, clhsm_arpf_context context, clhsm_arpf_request request,
                           std::span<const Record> records);

} // namespace clhsm::cli
