#include "clients/rsu/identity.h"

#include "clients/rsu/encoding.h"
#include "clients/rsu/permissions.h"
#include "clients/rsu/times.h"
#include "support/text.h"

namespace clhsm::rsu {

Identity::Identity(Verifier& verifier, client::Link& link, ByteView certificate, std::string key_label)
    : link_(link),
      certificate_(to_bytes(certificate)),
      key_label_(std::move(key_label)),
      signer_(verifier.trust().get()->signer_of(certificate, verifier.link())) {
    // Not every module shows a private key's point, but a signature does. No message has this digest.
    const ShortBytes digest = hash_of(signer_->hash.size, bytes_of("clhsm: is this the certificate's key?"));
    const Bytes pair = sign_digest(digest);
    Claims claims;
    claims.resize(1);
    claims.set(0, signer_->key, digest, signature_of(pair));
    claims.check(verifier.link());
    if (!claims.holds(0)) throw Unfit("the key " + in_quotes(key_label_) + " is not the certificate's");
}

CK_OBJECT_HANDLE Identity::key_in(const client::TokenSession& session, std::uint64_t login) {
    const std::lock_guard lock(mutex_);
    if (login == login_) return key_;
    const std::vector<CK_OBJECT_HANDLE> keys = session.find(client::Template()
                                                                .number(CKA_CLASS, CKO_PRIVATE_KEY)
                                                                .number(CKA_KEY_TYPE, CKK_EC)
                                                                .bytes(CKA_LABEL, bytes_of(key_label_)));
    client::throw_if_lost(session, CKR_OK);
    if (keys.size() != 1)
        throw Unfit(std::string("the token has ") + (keys.empty() ? "no EC private key" : "several keys") +
                    " with the label " + in_quotes(key_label_));
    login_ = login;
    return key_ = keys.front();
}

Bytes Identity::sign_digest(const ShortBytes& digest) {
    Bytes pair(256);
    CK_ULONG size = 0;
    link_.use([&](const client::TokenSession& session, std::uint64_t login) {
        const client::Module& module = session.module();
        CK_MECHANISM mechanism{CKM_ECDSA, nullptr, 0};
        const CK_RV code = module->C_SignInit(session.handle(), &mechanism, key_in(session, login));
        // Someone else's logout and login leaves the session whole and the handle stale.
        if (code == CKR_KEY_HANDLE_INVALID || code == CKR_OBJECT_HANDLE_INVALID) throw client::SessionLost();
        module.check(code, "use the key");
        size = pair.size();
        module.check(
            module->C_Sign(session.handle(), client::input_pointer(digest.view()), digest.size, pair.data(), &size),
            "sign");
    });
    if (size != 2 * size_on(signer_->curve))
        throw Unfit("the key " + in_quotes(key_label_) + " is not on the certificate's curve");
    pair.resize(size);
    return pair;
}

Signature Identity::signature_of(ByteView pair) const {
    return {signer_->curve, {0, pair.first(pair.size() / 2)}, pair.last(pair.size() / 2)};
}

Bytes Identity::sign(clhsm_rsu_signing signing) {
    if (signing.time == 0) signing.time = system_time_now();
    const Time time = from_system_time(signing.time);
    if (signing.payload_size > CLHSM_RSU_MAX_MESSAGE - CLHSM_RSU_SIGNING_OVERHEAD)
        throw std::invalid_argument("a payload has at most 61,184 bytes");
    if (signing.expiry_time != 0 && signing.expiry_time <= signing.time)
        throw std::invalid_argument("the expiry time is not after the message's time");
    if (signing.has_location != 0 && (signing.latitude < -900000000 || signing.latitude > 900000001 ||
                                      signing.longitude < -1799999999 || signing.longitude > 1800000001))
        throw std::invalid_argument("the location is not on Earth");
    if (!permission_for(signing.psid, signer_->app_permissions))
        throw Unfit("the certificate does not permit PSID " + std::to_string(signing.psid));
    if (time < signer_->start || time >= signer_->end) throw Unfit("the certificate is not valid at that time");

    const Bytes data = to_be_signed_data(signing);
    const Bytes pair = sign_digest(signed_digest(data, {}, signer_->hash));
    return signed_message(data, signing.with_certificate != 0 ? certificate_ : ByteView(), signer_->id,
                          signature_of(pair));
}

} // namespace clhsm::rsu
