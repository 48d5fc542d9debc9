#include "cli/input/iso_time.h"

#include "support/text.h"

#include <array>
#include <chrono>

namespace clhsm::cli {

std::optional<std::int64_t> parse_iso_time(std::string_view text) {
    bool is_good = true;
    const auto skip = [&](std::string_view any_of) {
        const bool is_there = !text.empty() && any_of.find(text.front()) != std::string_view::npos;
        text.remove_prefix(is_there ? 1 : 0);
        return is_there;
    };
    const auto has_digit = [&] { return !text.empty() && text.front() >= '0' && text.front() <= '9'; };
    const auto field = [&](std::string_view separator, std::size_t digits, std::size_t most) {
        skip(separator);
        const std::size_t value = parse_number(text.substr(0, digits)).value_or(SIZE_MAX);
        is_good = is_good && text.size() >= digits && value <= most;
        text.remove_prefix(std::min(digits, text.size()));
        return is_good ? static_cast<unsigned>(value) : 0;
    };

    using namespace std::chrono;
    const year_month_day date{year(static_cast<int>(field("", 4, 9999))), month(field("-", 2, 12)),
                              day(field("-", 2, 31))};
    microseconds time = sys_days(date).time_since_epoch();
    if (skip("Tt ")) {
        time += hours(field("", 2, 23));
        time += minutes(field(":", 2, 59));
        if (text.starts_with(':') || has_digit()) time += seconds(field(":", 2, 60));
        if (skip(".,")) {
            for (microseconds unit(100000); has_digit(); unit /= 10) time += unit * field("", 1, 9);
        }
        const int sign = text.starts_with('-') ? -1 : 1;
        if (!skip("Zz") && skip("+-")) {
            time -= sign * hours(field("", 2, 23));
            if (!text.empty()) time -= sign * minutes(field(":", 2, 59));
        }
    }
    return is_good && date.ok() && text.empty() ? std::optional(time.count()) : std::nullopt;
}

} // namespace clhsm::cli
