#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace clhsm::cli {

// Times are microseconds since 1970.

// As 2019-11-21T13:27:55.5+01:00, of which all after the date may be left out. With no offset it is UTC.
std::optional<std::int64_t> parse_iso_time(std::string_view text);

} // namespace clhsm::cli
