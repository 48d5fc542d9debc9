#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <string>

namespace clhsm {

inline std::uint64_t microseconds_since_1970() {
    return static_cast<std::uint64_t>(std::chrono::system_clock::now().time_since_epoch() /
                                      std::chrono::microseconds(1));
}

// As 2019-11-21T13:27:55. Empty for a time too far off to have a year.
inline std::string utc_seconds(std::time_t seconds) {
    std::tm parts{};
    std::array<char, 64> text{};
    if (gmtime_r(&seconds, &parts) == nullptr) return {};
    return {text.data(), std::strftime(text.data(), text.size(), "%FT%T", &parts)};
}

inline std::string utc_date(std::time_t seconds) {
    const std::string whole = utc_seconds(seconds);
    return whole.substr(0, whole.find('T'));
}

// ISO 8601 with 1 to 6 digits of the second's fraction, for microseconds since 1970.
inline std::string utc_with_fraction(std::int64_t time, std::size_t digits) {
    return utc_seconds(time / 1000000) + "." + std::to_string(1000000 + time % 1000000).substr(1, digits) + "Z";
}

} // namespace clhsm
