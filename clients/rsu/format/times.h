// Between the standard's time, which counts leap seconds, and the system's, which does not.
#pragma once

#include "clients/rsu/format/structures.h"

#include <array>
#include <chrono>

namespace clhsm::rsu {

constexpr std::int64_t microseconds_per_second = 1000000;
constexpr std::int64_t start_of_2004 = 1072915200 * microseconds_per_second;
// The system's second that followed each leap second since: in 2006, 2009, July 2012, July 2015 and 2017.
constexpr std::array<std::int64_t, 5> after_leap_seconds{1136073600, 1230768000, 1341100800, 1435708800, 1483228800};

constexpr std::int64_t leap_time_before(std::int64_t system_time) {
    if (system_time >= after_leap_seconds.back() * microseconds_per_second)
        return std::ssize(after_leap_seconds) * microseconds_per_second;
    const auto has_passed = [&](std::int64_t second) { return system_time >= second * microseconds_per_second; };
    return std::count_if(after_leap_seconds.begin(), after_leap_seconds.end(), has_passed) * microseconds_per_second;
}

constexpr Time from_system_time(std::int64_t time) {
    return static_cast<Time>(std::max(time, start_of_2004) - start_of_2004 + leap_time_before(time));
}

constexpr std::int64_t to_system_time(Time time) {
    const std::int64_t with_leaps = static_cast<std::int64_t>(std::min<Time>(time, INT64_MAX / 2)) + start_of_2004;
    return with_leaps - leap_time_before(with_leaps - leap_time_before(with_leaps));
}

constexpr Time never = UINT64_MAX;

inline Time read_time32(Reader& reader) { return reader.number(4) * microseconds_per_second; }

constexpr bool is_too_old(Time made, Time now, Time max_age) { return made < now && now - made > max_age; }

inline std::int64_t system_time_now() {
    return std::chrono::duration_cast<std::chrono::microseconds>(std::chrono::system_clock::now().time_since_epoch())
        .count();
}

} // namespace clhsm::rsu
