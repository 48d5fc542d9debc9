#pragma once

#include "cli/commands/commands.h"
#include "clients/suci/home_network_keys.h"
#include "support/folder_lock.h"

namespace clhsm::cli {

// A session on the partition that the options name.
class Connection {
public:
    Connection(const client::Module& module, const Options& options);

    const client::TokenSession& session() const { return session_; }
    void login() const;

    // The public key with the options' id. If only the private key is stored, this logs in and makes a session
    // object of its point.
    client::HomeNetworkKey public_key() const;

private:
    const Options& options_;
    client::TokenSession session_;
};

// PKCS#11 cannot check that a label or an id is free and take it in one step, so commands that do both take turns.
struct AdministrationLock : FolderLock {
    AdministrationLock() : FolderLock(clhsm_home()) {}
};

} // namespace clhsm::cli
