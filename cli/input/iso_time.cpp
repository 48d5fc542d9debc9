#include "cli/input/iso_time.h"

#include <date/date.h>

#include <sstream>

namespace clhsm::cli {

std::optional<std::int64_t> parse_iso_time(std::string_view text) {
    // ISO 8601's extended and basic forms. %z takes +01 and +0130, and %Ez takes +01:30.
    for (const std::string clock :
         {"%FT%T", "%F %T", "%FT%R", "%F %R", "%Y%m%dT%H%M%S", "%Y%m%dT%H%M", "%F", "%Y%m%d"}) {
        for (const char* zone : {"", "Z", "%Ez", "%z"}) {
            std::istringstream input{std::string(text)};
            date::fields<std::chrono::nanoseconds> read{date::year_month_day(),
                                                        date::hh_mm_ss<std::chrono::nanoseconds>()};
            std::chrono::minutes offset{};
            date::from_stream(input, (clock + zone).c_str(), read, static_cast<std::string*>(nullptr), &offset);
            if (!input || input.peek() != EOF || !read.ymd.ok() || !read.tod.in_conventional_range()) continue;
            const auto of_day = std::chrono::floor<std::chrono::microseconds>(read.tod.to_duration());
            return (date::sys_days(read.ymd) + of_day - offset).time_since_epoch().count();
        }
    }
    return std::nullopt;
}

} // namespace clhsm::cli
