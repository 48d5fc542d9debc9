// `clhsm backup`, `clhsm restore` and the verbs of `clhsm recovery`.
#pragma once

#include "cli/access/options.h"

namespace clhsm::cli {

struct BackupFile {
    std::string file;
    std::string passphrase_file;
};

struct BackupOptions : LoginOptions, BackupFile {};
ExitStatus backup(const BackupOptions& options);

struct RestoreOptions : PickOptions, BackupFile {
    bool only_lists = false;
    bool yes = false;
};
ExitStatus restore(const RestoreOptions& options);

struct RecoveryOptions : LoginOptions {
    std::string file;
    bool yes = false;
};
ExitStatus recovery_set(const RecoveryOptions& options);
ExitStatus recovery_show(const LoginOptions& options);
ExitStatus recovery_remove(const RecoveryOptions& options);

} // namespace clhsm::cli
