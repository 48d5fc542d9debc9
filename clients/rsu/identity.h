#pragma once

#include "clients/rsu/verifier.h"

namespace clhsm::rsu {

// A certificate of the unit's own, whose private key is in the token. Safe across threads. Its functions throw Unfit.
class Identity {
public:
    Identity(Verifier& verifier, client::Link& link, ByteView certificate, std::string key_label);

    Bytes sign(clhsm_rsu_signing signing);

private:
    CK_OBJECT_HANDLE key_in(const client::TokenSession& session, std::uint64_t login);
    // r and s.
    Bytes sign_digest(const ShortBytes& digest);
    Signature signature_of(ByteView pair) const;

    client::Link& link_;
    Bytes certificate_;
    std::string key_label_;
    std::shared_ptr<const Signer> signer_;

    std::mutex mutex_;
    std::uint64_t login_ = 0;
    CK_OBJECT_HANDLE key_ = CK_INVALID_HANDLE;
};

} // namespace clhsm::rsu
