#pragma once

#include "cli/access/options.h"
#include "clients/suci/home_network_keys.h"
#include "support/folder_lock.h"
#include "support/paths.h"

namespace clhsm::cli {

// A session on the partition that the options name.
class Connection {
public:
    Connection(const client::Module& module, const LoginOptions& options);

    const client::TokenSession& session() const { return session_; }
    void login() const;

    // The public key with that id. If only the private key is stored, this logs in and makes a session
    // object of its point.
    client::HomeNetworkKey public_key(std::uint8_t key_id) const;

private:
    const LoginOptions& options_;
    client::TokenSession session_;
};

// PKCS#11 cannot check that a label or an id is free and take it in one step, so the verbs that use it for both take
// turns.
struct NamingTurn : FolderLock {
    NamingTurn() : FolderLock(clhsm_home()) {}
};

} // namespace clhsm::cli
