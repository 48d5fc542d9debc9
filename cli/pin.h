// PINs come from a file, the environment or a prompt, and never from an argument.
#pragma once

#include "support/bytes.h"

#include <string>

namespace clhsm::cli {

struct PinSource {
    const char* what;
    const char* variable;
    const char* option;
};

constexpr PinSource user_pin{"PIN", "CLHSM_PIN", "--pin-file"};
constexpr PinSource so_pin{"security officer's PIN", "CLHSM_SO_PIN", "--so-pin-file"};

enum class PinAge { existing, fresh };

// The first line of `file` if that is given, else the variable, else what is typed: twice, for a fresh one.
Secret read_pin(const PinSource& source, const std::string& file, PinAge age = PinAge::existing);

} // namespace clhsm::cli
