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
constexpr PinSource auditor_pin{"auditor's PIN", "CLHSM_AUDITOR_PIN", "--pin-file"};
constexpr PinSource new_pin{"new PIN", "CLHSM_NEW_PIN", "--new-pin-file"};
constexpr PinSource passphrase{"backup's passphrase", "CLHSM_BACKUP_PASSPHRASE", "--passphrase-file"};
constexpr PinSource key_passphrase{"key file's passphrase", "CLHSM_KEY_PASSPHRASE", "--passphrase-file"};
constexpr PinSource recovery_passphrase{"recovery key's passphrase", "CLHSM_KEY_PASSPHRASE", "a key file without one"};

enum class PinAge { existing, fresh };

// The first line of `file` if that is given, else the variable, else what is typed: twice, for a fresh one.
Secret read_pin(const PinSource& source, const std::string& file, PinAge age = PinAge::existing);

// Whether there is a terminal to ask on.
bool can_prompt();

} // namespace clhsm::cli
