// A private key in the token, found again after each new login.
#pragma once

#include "clients/rsu/trust/signer.h"
#include "clients/token/link.h"

namespace clhsm::rsu {

// These throw Unfit unless there is exactly one. `what` is for that message.
CK_OBJECT_HANDLE only_object(const client::TokenSession& session, const client::Template& wanted,
                             const std::string& what);
CK_OBJECT_HANDLE private_key_named(const client::TokenSession& session, const std::string& label);

// Safe across threads.
class TokenKey {
public:
    TokenKey(client::Link& link, std::string label) : link_(link), label_(std::move(label)) {}

    // r and s. Throws Unfit.
    Bytes sign(ByteView digest, Curve curve);
    // Throws Unfit unless it is the private half of this certificate's key.
    void require_pair_of(const Signer& certificate, client::Link& verifying);

private:
    CK_OBJECT_HANDLE handle_in(const client::TokenSession& session, std::uint64_t login);

    client::Link& link_;
    std::string label_;
    std::mutex mutex_;
    std::uint64_t login_ = 0;
    CK_OBJECT_HANDLE handle_ = CK_INVALID_HANDLE;
};

// r and s, with CKM_ECDSA.
Bytes sign_with(const client::TokenSession& session, CK_OBJECT_HANDLE key, ByteView digest);
Signature signature_of(ByteView pair, Curve curve);

} // namespace clhsm::rsu
