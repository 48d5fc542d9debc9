#include "emulator/objects/dates.h"

#include "support/text.h"

namespace clhsm::emulator {

std::optional<Day> parse_date(ByteView value) {
    if (value.size() != sizeof(CK_DATE)) return std::nullopt;
    const auto digits = static_cast<unsigned>(parse_number(text_of(value)).value_or(0));
    const std::chrono::year year(static_cast<int>(digits / 10000));
    const std::chrono::month month(digits / 100 % 100);
    const std::chrono::day day(digits % 100);
    if (year < std::chrono::year(1900) || !month.ok() || !day.ok()) return std::nullopt;
    return Day(year / month / day);
}

bool is_date_or_blank(ByteView value) {
    return parse_date(value) ||
           std::ranges::all_of(value, [](std::uint8_t c) { return c == 0 || c == '0' || c == ' '; });
}

void require_not_suspended(const Attributes& key) {
    require(!key.flag(CKA_CLHSM_SUSPENDED), CKR_KEY_FUNCTION_NOT_PERMITTED,
            "the key is suspended; `clhsm key resume` lets it work again");
}

void require_in_force(const Attributes& key) {
    require_not_suspended(key);
    const std::optional<Day> first = parse_date(key.bytes_or_none(CKA_START_DATE));
    const std::optional<Day> last = last_day_of(key);
    require(!first || *first <= today(), CKR_KEY_FUNCTION_NOT_PERMITTED, "the key's CKA_START_DATE has not come yet");
    require(!last || *last >= today(), CKR_KEY_FUNCTION_NOT_PERMITTED, "the key's CKA_END_DATE has passed");
}

} // namespace clhsm::emulator
