// Finding the identifier in a line that has more, as a core's log does. Where its end is in doubt, it is refused:
// part of a SUPI is another subscriber's.
#pragma once

#include "cli/input/list_value.h"

#include <optional>

namespace clhsm::cli {

// Nothing if no word of the line starts like one. A line with two gives a fault.
std::optional<ListValue> find_suci(std::string_view line);
std::optional<ListValue> find_supi(std::string_view line);

} // namespace clhsm::cli
