// clhsm.toml, which docs/scheduling.md describes.
#pragma once

#include "host/settings.h"

namespace clhsm::emulator {

// Throws std::runtime_error with the line and what is wrong there.
host::Limits parse_limits(std::string_view text);

// From the home's clhsm.toml, or the defaults if there is none.
host::Limits read_limits(const std::filesystem::path& home);

} // namespace clhsm::emulator
