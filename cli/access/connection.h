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
    CK_SLOT_ID slot() const { return slot_; }
    void login() const;

    // The public key with that id, and with that label if one is given. If only the private key is stored, this logs in
    // and makes a session object of its point. A label that is only for ties counts where keys share the id.
    client::HomeNetworkKey public_key(std::uint8_t key_id, const std::string& label,
                                      bool is_only_for_ties = false) const;

private:
    const LoginOptions& options_;
    CK_SLOT_ID slot_;
    client::TokenSession session_;
    mutable bool is_logged_in_ = false;
};

// PKCS#11 cannot check that a label or an id is free and take it in one step, so the verbs that use it for both take
// turns.
struct NamingTurn : FolderLock {
    NamingTurn() : FolderLock(clhsm_home()) {}
};

} // namespace clhsm::cli
