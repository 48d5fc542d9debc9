// The verbs of `clhsm pin`. Their `role` is the one whose PIN it is.
#pragma once

#include "cli/access/options.h"

namespace clhsm::cli {

struct PinOptions : LoginOptions {
    emulator::Role acting_role;
};
ExitStatus pin_unlock(const PinOptions& options);
ExitStatus pin_retire(const PinOptions& options);
ExitStatus pin_remove(const PinOptions& options);

struct NewPinOptions : PinOptions {
    std::string new_pin_file;
    bool keeps_old_pin = false;
};
ExitStatus pin_change(const NewPinOptions& options);
ExitStatus pin_set(const NewPinOptions& options);

} // namespace clhsm::cli
