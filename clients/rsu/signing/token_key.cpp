#include "clients/rsu/signing/token_key.h"

#include "clients/rsu/trust/claims.h"
#include "support/text.h"

namespace clhsm::rsu {

CK_OBJECT_HANDLE only_object(const client::TokenSession& session, const client::Template& wanted,
                             const std::string& what) {
    const std::vector<CK_OBJECT_HANDLE> found = session.find(wanted);
    client::throw_if_lost(session, CKR_OK);
    if (found.size() != 1) throw Unfit((found.empty() ? "the token has no " : "the token has more than one ") + what);
    return found.front();
}

CK_OBJECT_HANDLE private_key_named(const client::TokenSession& session, const std::string& label) {
    return only_object(session,
                       client::Template()
                           .number(CKA_CLASS, CKO_PRIVATE_KEY)
                           .number(CKA_KEY_TYPE, CKK_EC)
                           .bytes(CKA_LABEL, bytes_of(label)),
                       "EC private key with the label " + in_quotes(label));
}

Bytes sign_with(const client::TokenSession& session, CK_OBJECT_HANDLE key, ByteView digest) {
    const client::Module& module = session.module();
    CK_MECHANISM mechanism{CKM_ECDSA, nullptr, 0};
    const CK_RV code = module->C_SignInit(session.handle(), &mechanism, key);
    // Someone else's logout and login leaves the session whole and the handle stale.
    if (code == CKR_KEY_HANDLE_INVALID || code == CKR_OBJECT_HANDLE_INVALID) throw client::SessionLost();
    module.check(code, "use the key");
    Bytes pair(256);
    CK_ULONG size = pair.size();
    module.check(module->C_Sign(session.handle(), client::input_pointer(digest), digest.size(), pair.data(), &size),
                 "sign");
    pair.resize(size);
    return pair;
}

Signature signature_of(ByteView pair, Curve curve) {
    return {curve, {0, pair.first(pair.size() / 2)}, pair.last(pair.size() / 2)};
}

CK_OBJECT_HANDLE TokenKey::handle_in(const client::TokenSession& session, std::uint64_t login) {
    const std::lock_guard lock(mutex_);
    if (login != login_) handle_ = private_key_named(session, label_);
    login_ = login;
    return handle_;
}

Bytes TokenKey::sign(ByteView digest, Curve curve) {
    Bytes pair;
    link_.use([&](const client::TokenSession& session, std::uint64_t login) {
        pair = sign_with(session, handle_in(session, login), digest);
    });
    if (pair.size() != 2 * size_on(curve))
        throw Unfit("the key " + in_quotes(label_) + " is not on the certificate's curve");
    return pair;
}

// Not every module shows a private key's point, but a signature does. No message has this digest.
void TokenKey::require_pair_of(const Signer& certificate, client::Link& verifying) {
    const ShortBytes hash = hash_of(certificate.hash.size, bytes_of("clhsm: is this the certificate's key?"));
    const Bytes pair = sign(signed_digest(hash, certificate.hash).view(), certificate.curve);
    if (!is_signed_by(verifying, certificate, hash, signature_of(pair, certificate.curve)))
        throw Unfit("the key " + in_quotes(label_) + " is not the certificate's");
}

} // namespace clhsm::rsu
