// The verbs of `clhsm client` and `clhsm member`.
#pragma once

#include "cli/access/options.h"

namespace clhsm::cli {

struct ClientOptions : LoginOptions {
    std::string name;
};
ExitStatus client_revoke(const ClientOptions& options);
ExitStatus client_unlock(const ClientOptions& options);

struct AssignOptions : ClientOptions {
    std::vector<std::string> assigned; // labels of partitions
};
ExitStatus client_assign(const AssignOptions& options);

struct IssueOptions : AssignOptions {
    std::string file;
    std::size_t days = 0;
    bool is_member = false;
    bool is_administrator = false;
};
ExitStatus client_issue(const IssueOptions& options);

struct ClientListOptions : LoginOptions {
    bool json = false;
};
ExitStatus client_list(const ClientListOptions& options);

struct PromoteOptions : LoginOptions {
    std::string address;
};
ExitStatus member_promote(const PromoteOptions& options);

} // namespace clhsm::cli
