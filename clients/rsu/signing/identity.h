#pragma once

#include "clients/rsu/signing/token_key.h"
#include "clients/rsu/verifying/verifier.h"

namespace clhsm::rsu {

// Certificates of the unit's own, whose private keys are in the token. Safe across threads. Its functions throw Unfit.
class Identity {
public:
    Identity(Verifier& verifier, client::Link& link, ByteView certificate, std::string key_label);
    // Those that are stored under this label.
    Identity(Verifier& verifier, client::Link& link, std::string label);

    Bytes sign(clhsm_rsu_signing signing);

private:
    struct Credential {
        Bytes certificate;
        Signer signer;
        TokenKey key;
    };

    void read_token();
    std::shared_ptr<Credential> credential_for(std::uint32_t psid, Time time);

    Profiles profiles_; // as they were when it was made, so that signing never waits for verifying
    client::Link& link_;
    std::optional<std::string> label_;

    std::mutex mutex_;
    std::vector<std::shared_ptr<Credential>> credentials_; // the latest start first
};

} // namespace clhsm::rsu
