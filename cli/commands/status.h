#pragma once

#include "cli/access/options.h"

namespace clhsm::cli {

struct StatusOptions : LoginOptions {
    std::size_t days = 30; // within which a certificate's end is shown
    bool json = false;
};
// Its status is some_refused if anything needs a person.
ExitStatus status(const StatusOptions& options);

} // namespace clhsm::cli
