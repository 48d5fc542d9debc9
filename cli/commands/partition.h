// The verbs of `clhsm partition`, and `clhsm init`.
#pragma once

#include "cli/access/options.h"

namespace clhsm::cli {

struct InitOptions : LoginOptions {
    std::string label;
};
ExitStatus init(const InitOptions& options);

struct PartitionListOptions : LoginOptions {
    bool json = false;
};
ExitStatus partition_list(const PartitionListOptions& options);
ExitStatus partition_show(const PartitionListOptions& options);

struct PartitionRenameOptions : LoginOptions {
    std::string new_label;
};
ExitStatus partition_rename(const PartitionRenameOptions& options);

// Each is empty or zero unless it is to change.
struct PolicyOptions : LoginOptions {
    std::string strict;
    std::string open;
    std::string pace;
    std::size_t attempts = 0;
};
ExitStatus partition_policy(const PolicyOptions& options);

struct PartitionDeleteOptions : LoginOptions {
    bool yes = false;
};
ExitStatus partition_delete(const PartitionDeleteOptions& options);

struct CloneOptions : LoginOptions {
    std::string home;
};
ExitStatus partition_clone(const CloneOptions& options);

} // namespace clhsm::cli
