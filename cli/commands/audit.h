// The verbs of `clhsm audit`.
#pragma once

#include "cli/access/options.h"

namespace clhsm::cli {

struct AuditOptions : LoginOptions {
    std::vector<std::string> archives;
};
ExitStatus audit_verify(const AuditOptions& options);

// Times are seconds since 1970.
struct AuditShowOptions : AuditOptions {
    std::optional<std::uint64_t> since;
    bool json = false;
};
ExitStatus audit_show(const AuditShowOptions& options);

struct AuditArchiveOptions : LoginOptions {
    std::string file;
    std::optional<std::uint64_t> before;
    bool prunes = false;
};
ExitStatus audit_archive(const AuditArchiveOptions& options);

} // namespace clhsm::cli
