// The verbs of `clhsm audit`.
#pragma once

#include "cli/access/options.h"

namespace clhsm::cli {

struct AuditShowOptions : LoginOptions {
    bool json = false;
};
ExitStatus audit_show(const AuditShowOptions& options);
ExitStatus audit_verify(const LoginOptions& options);

} // namespace clhsm::cli
