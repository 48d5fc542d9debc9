// When a key works. CKA_START_DATE and CKA_END_DATE are days in UTC, and both belong to the key's period.
#pragma once

#include "emulator/objects/attributes.h"

#include <chrono>

namespace clhsm::emulator {

using Day = std::chrono::sys_days;

inline Day today() { return std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now()); }

// Nothing unless it is a CK_DATE in that structure's range.
std::optional<Day> parse_date(ByteView value);
// A date, or one of the ways in which programs write that there is none.
bool is_date_or_blank(ByteView value);

inline std::optional<Day> last_day_of(const Attributes& key) { return parse_date(key.bytes_or_none(CKA_END_DATE)); }
// These throw CKR_KEY_FUNCTION_NOT_PERMITTED. The second checks its dates too.
void require_not_suspended(const Attributes& key);
void require_in_force(const Attributes& key);

} // namespace clhsm::emulator
