#include "clients/rsu/signing/installing.h"

#include "clhsm/v2x.h"
#include "clients/rsu/format/curves.h"
#include "clients/rsu/format/responses.h"
#include "clients/rsu/signing/token_key.h"
#include "clients/rsu/trust/newcomers.h"
#include "clients/token/c_interface.h"
#include "support/text.h"

namespace clhsm::rsu {
namespace {

using client::Template;
using client::TokenSession;

// A stored certificate's CKA_SUBJECT is its key's label, and its CKA_ISSUER the identifier of that key's curve.
Template certificates_labelled(const std::string& label) {
    return Template()
        .number(CKA_CLASS, CKO_CERTIFICATE)
        .number(CKA_CERTIFICATE_TYPE, CKC_CLHSM_IEEE1609)
        .bytes(CKA_LABEL, bytes_of(label));
}

// A wrong key or index shows as such a code, and is no outage.
void check(const client::Module& module, CK_RV code, std::string_view what) {
    constexpr std::array<CK_RV, 7> refusals{
        CKR_ENCRYPTED_DATA_INVALID,  CKR_ENCRYPTED_DATA_LEN_RANGE,   CKR_MECHANISM_INVALID,
        CKR_MECHANISM_PARAM_INVALID, CKR_KEY_FUNCTION_NOT_PERMITTED, CKR_KEY_TYPE_INCONSISTENT,
        CKR_KEY_SIZE_RANGE};
    try {
        module.check(code, what);
    } catch (const client::Error& error) {
        if (std::ranges::find(refusals, code) != refusals.end()) throw Unfit(error.what());
        throw;
    }
}

CLHSM_BUTTERFLY butterfly_for(const TokenSession& session, const char* label, const clhsm_rsu_response& given,
                              bool is_for_encryption) {
    if (label == nullptr) return {};
    const Template wanted = Template().number(CKA_CLASS, CKO_SECRET_KEY).bytes(CKA_LABEL, bytes_of(label));
    return {only_object(session, wanted, "secret key with the label " + in_quotes(label)), given.period, given.index,
            is_for_encryption ? 1U : 0U};
}

// With no key of its own for this, the response is for a unified butterfly, or for the very key that is certified.
Bytes decrypt(const TokenSession& session, const EncryptedData& data, const clhsm_rsu_response& given) {
    const bool has_own_key = given.encryption_key != nullptr;
    CLHSM_V2X_DECRYPT_PARAMS parameters{
        butterfly_for(session, has_own_key ? given.encryption_expansion_key : given.expansion_key, given, has_own_key),
        {}};
    std::ranges::copy(hash_of(32, {}).view(), parameters.recipientHash);
    CK_MECHANISM mechanism{CKM_CLHSM_V2X_DECRYPT, &parameters, sizeof parameters};
    const CK_OBJECT_HANDLE key = private_key_named(session, has_own_key ? given.encryption_key : given.key);
    const client::Module& module = session.module();
    check(module, module->C_DecryptInit(session.handle(), &mechanism, key), "open the response");

    Bytes sealed = join({ShortBytes::of(data.ephemeral).view(), data.key_and_tag, data.nonce, data.ciphertext});
    Bytes plaintext(sealed.size());
    CK_ULONG size = plaintext.size();
    check(module, module->C_Decrypt(session.handle(), sealed.data(), sealed.size(), plaintext.data(), &size),
          "open the response with those keys, that period and that index");
    plaintext.resize(size);
    return plaintext;
}

void derive_key(const TokenSession& session, const Response& response, const Signer& signer,
                const clhsm_rsu_response& given, Template key) {
    if (size_on(signer.curve) != 32) throw Unfit("a key is reconstructed only on a curve of 256 bits");
    CLHSM_V2X_DERIVE_PARAMS parameters; // NOLINT(cppcoreguidelines-pro-type-member-init): with its padding, below
    std::memset(&parameters, 0, sizeof parameters);
    parameters.butterfly = butterfly_for(session, given.expansion_key, given, false);
    parameters.factor[31] = 1;
    if (signer.is_implicit) {
        const WholeCertificate certificate(response.certificate);
        const ShortBytes e = signed_digest(certificate.to_be_signed, certificate.edits, signer.issuer->hash);
        std::ranges::copy(e.view(), parameters.factor);
    }
    std::ranges::copy(response.reconstruction, parameters.addend);
    std::ranges::copy(signer.key.view(), parameters.publicKey);
    CK_MECHANISM mechanism{CKM_CLHSM_V2X_DERIVE, &parameters, sizeof parameters};
    std::vector<CK_ATTRIBUTE> attributes = key.flag(CKA_TOKEN, true).attributes();
    CK_OBJECT_HANDLE made = CK_INVALID_HANDLE;
    check(session.module(),
          session.module()->C_DeriveKey(session.handle(), &mechanism, private_key_named(session, given.key),
                                        attributes.data(), attributes.size(), &made),
          "reconstruct the private key");
}

CK_SLOT_ID slot_of(const TokenSession& session) {
    CK_SESSION_INFO info{};
    session.module().check(session.module()->C_GetSessionInfo(session.handle(), &info), "find the token");
    return info.slotID;
}

} // namespace

SignerPointer own_signer(Verifier& verifier, ByteView certificate, bool checks_chain) {
    const std::shared_ptr<const Trust> trust = verifier.trust().get();
    Newcomers newcomers([&](Id id) { return trust->find_anchored(id); }, checks_chain);
    const Newcomers::Candidate& candidate = *newcomers.add_chain(WholeCertificate(certificate).whole);
    newcomers.check(verifier.link());
    if (candidate.fault != nullptr) throw Unfit("the certificate is of no use: " + candidate.reason());
    if (const Refusal refusal = checks_chain ? trust->standing_of(*candidate.signer).refusal : Refusal())
        throw Unfit(std::string("the certificate is of no use: ") + refusal.detail);
    return candidate.signer;
}

Id install(Verifier& verifier, client::Link& link, const std::string& label, const clhsm_rsu_response& given) {
    const std::string base_label = &client::given(given.key);
    if (given.encryption_expansion_key != nullptr && given.encryption_key == nullptr)
        throw std::invalid_argument("an encryption key's expansion key needs that key");
    const Response outer(client::given_bytes(given.data, given.data_size));
    Bytes plaintext;
    if (outer.encrypted)
        link.use([&](const TokenSession& session, std::uint64_t /*login*/) {
            plaintext = decrypt(session, *outer.encrypted, given);
        });
    const Response response = outer.encrypted ? Response(plaintext) : outer;
    if (response.encrypted) throw Unfit("the response is encrypted twice");
    const SignerPointer signer = own_signer(verifier, response.certificate, true);
    // Whoever relays the response could otherwise put in a key of their own, and so learn the certificate.
    if (outer.envelope && !is_signed_by(verifier.link(), *signer->issuer, *outer.envelope))
        throw Unfit("the response is not signed by the authority that issued its certificate");
    if (outer.encrypted && !outer.envelope && given.encryption_expansion_key != nullptr)
        throw Unfit("a response to a butterfly request with two keys must be signed");
    if (signer->is_implicit && response.reconstruction.empty())
        throw Unfit("an implicit certificate needs its private key reconstruction value");

    const Bytes id = bytes_of_id(signer->id);
    const bool needs_key = given.expansion_key != nullptr || !response.reconstruction.empty();
    const std::string key_label = needs_key ? label + " " + to_hex(id) : base_label;
    if (!needs_key) TokenKey(link, base_label).require_pair_of(*signer, verifier.link());
    // The key goes first, so that no certificate is ever without one.
    link.use([&](const TokenSession& reading, std::uint64_t /*login*/) {
        const TokenSession session(reading.module(), slot_of(reading));
        const Template key =
            Template().number(CKA_CLASS, CKO_PRIVATE_KEY).bytes(CKA_LABEL, bytes_of(key_label)).bytes(CKA_ID, id);
        if (needs_key && session.find(key).empty()) derive_key(session, response, *signer, given, key);
        Template certificate = certificates_labelled(label).bytes(CKA_ID, id);
        if (!session.find(certificate).empty()) return;
        certificate.bytes(CKA_SUBJECT, bytes_of(key_label)).bytes(CKA_ISSUER, identifier_of(signer->curve));
        session.create(
            certificate.bytes(CKA_VALUE, response.certificate).flag(CKA_TOKEN, true).flag(CKA_PRIVATE, true));
    });
    return signer->id;
}

std::vector<StoredCertificate> certificates_under(client::Link& link, const std::string& label) {
    std::vector<StoredCertificate> all;
    link.use([&](const TokenSession& session, std::uint64_t /*login*/) {
        all.clear();
        for (const CK_OBJECT_HANDLE object : session.find(certificates_labelled(label))) {
            const std::optional<Curve> curve = curve_with(session.read(object, CKA_ISSUER));
            if (!curve) throw Unfit("a certificate with the label " + in_quotes(label) + " does not name its curve");
            all.push_back(
                {session.read(object, CKA_VALUE), std::string(text_of(session.read(object, CKA_SUBJECT))), *curve});
        }
        client::throw_if_lost(session, CKR_OK);
    });
    return all;
}

} // namespace clhsm::rsu
