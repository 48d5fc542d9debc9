// The option --profile of `clhsm v2x verify`.
#pragma once

#include "clhsm/rsu.h"

#include <functional>
#include <optional>
#include <string_view>

namespace clhsm::cli {

// In decimal, or in hex after 0x.
std::optional<std::uint32_t> parse_psid(std::string_view text);
// From seconds, or `any`. Throws std::runtime_error.
std::uint64_t microseconds_in(std::string_view text);

// Some of one service's rules, as in `0x24:age=1,ahead=0.2`.
class ProfileChange {
public:
    // Throws std::runtime_error.
    explicit ProfileChange(std::string_view text);

    void apply_to(clhsm_rsu* unit) const;

private:
    void add_rule(std::string_view name, std::string_view value);

    std::uint32_t psid_ = CLHSM_RSU_OTHER_PSIDS;
    std::vector<std::function<void(clhsm_rsu_profile&)>> edits_;
};

} // namespace clhsm::cli
