#pragma once

#include <nlohmann/json.hpp>

#include <cmath>

namespace clhsm::bench {

inline double rounded(double value, double unit) { return std::round(value / unit) / std::round(1 / unit); }

inline std::string one_line(const nlohmann::ordered_json& value) {
    return value.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace) + "\n";
}

} // namespace clhsm::bench
