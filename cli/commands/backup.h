// `clhsm backup` and `clhsm restore`.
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

} // namespace clhsm::cli
