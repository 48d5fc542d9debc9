// How `clhsm v2x verify` words its verdicts, and counts them.
#pragma once

#include "clhsm/rsu.h"

#include <map>
#include <string>

namespace clhsm::cli {

constexpr bool is_refusal(clhsm_rsu_verdict verdict) {
    return verdict != CLHSM_RSU_VALID && verdict != CLHSM_RSU_CERTIFICATES;
}

class VerdictLines {
public:
    VerdictLines(bool is_json, bool says_why) : is_json_(is_json), says_why_(says_why) {}

    // Counts it too. `frame` is its number in a capture, or 0.
    std::string line_for(const clhsm_rsu_result& result, std::size_t frame = 0);
    std::size_t count() const { return count_; }
    bool has_refused() const;
    // A line for each reason, with its count.
    std::string summary(std::size_t lost) const;

private:
    bool is_json_;
    bool says_why_;
    std::size_t count_ = 0;
    std::map<std::pair<clhsm_rsu_verdict, std::string_view>, std::size_t> by_reason_;
};

} // namespace clhsm::cli
