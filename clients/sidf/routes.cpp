#include "clients/sidf/routes.h"

#include "clients/sidf/scheme_output.h"
#include "support/handles.h"

namespace clhsm::sidf {
namespace {

using client::input_pointer;
using client::TokenSession;

constexpr CK_MECHANISM whole_suci{CKM_CLHSM_SUCI, nullptr, 0};

bool offers(const TokenSession& session, Route route) {
    const client::Module& module = session.module();
    if (route == Route::batch) return module.has_batches();
    CK_SESSION_INFO about{};
    module.check(module->C_GetSessionInfo(session.handle(), &about), "read the session's state");
    CK_MECHANISM_INFO info{};
    const bool is_ecies = route == Route::ecies;
    const CK_RV code = module->C_GetMechanismInfo(about.slotID, is_ecies ? CKM_ECIES : CKM_ECDH1_DERIVE, &info);
    if (code != CKR_MECHANISM_INVALID) module.check(code, "read the token's mechanisms");
    return code == CKR_OK && (info.flags & (is_ecies ? CKF_DECRYPT : CKF_DERIVE)) != 0;
}

// With no counter block given, a Luna takes one from the KDF, as a SUCI needs.
CK_RV open_by_ecies(const TokenSession& session, CK_OBJECT_HANDLE key, const SchemeOutput& output, Secret& plaintext) {
    CK_ECIES_PARAMS parameters{};
    parameters.dhPrimitive = CKDHP_STANDARD;
    parameters.kdf = CKD_SHA256_KDF;
    parameters.ulSharedDataLen1 = output.short_point.size();
    parameters.pSharedData1 = input_pointer(output.short_point);
    parameters.encScheme = CKES_AES_CTR;
    parameters.ulEncKeyLenInBits = 128;
    parameters.macScheme = CKMS_HMAC_SHA256;
    parameters.ulMacKeyLenInBits = 256;
    parameters.ulMacLenInBits = 64;
    CK_MECHANISM mechanism{CKM_ECIES, &parameters, sizeof parameters};
    session.module().check(session.module()->C_DecryptInit(session.handle(), &mechanism, key), "use the key");

    Bytes whole = join({output.point, output.ciphertext, output.tag});
    plaintext.resize(whole.size());
    CK_ULONG size = plaintext.size();
    const CK_RV code =
        session.module()->C_Decrypt(session.handle(), whole.data(), whole.size(), plaintext.data(), &size);
    plaintext.resize(code == CKR_OK ? std::min<std::size_t>(size, plaintext.size()) : 0);
    // A Luna's code for a wrong MAC is not published.
    return code == CKR_DATA_INVALID || code == CKR_SIGNATURE_INVALID ? CKR_ENCRYPTED_DATA_INVALID : code;
}

// For the quantum-safe schemes, which no other mechanism has.
CK_RV open_whole(const TokenSession& session, CK_OBJECT_HANDLE key, ByteView output, Secret& plaintext) {
    CK_MECHANISM mechanism = whole_suci;
    session.module().check(session.module()->C_DecryptInit(session.handle(), &mechanism, key), "use the key");
    plaintext.resize(output.size());
    CK_ULONG size = plaintext.size();
    const CK_RV code =
        session.module()->C_Decrypt(session.handle(), input_pointer(output), output.size(), plaintext.data(), &size);
    plaintext.resize(code == CKR_OK ? std::min<std::size_t>(size, plaintext.size()) : 0);
    return code;
}

CK_RV open_by_ecdh(const TokenSession& session, CK_OBJECT_HANDLE key, const SchemeOutput& output, Secret& plaintext) {
    const client::Module& module = session.module();
    Secret secret(32);
    CK_ECDH1_DERIVE_PARAMS parameters{CKD_NULL, 0, nullptr, output.point.size(), input_pointer(output.point)};
    CK_MECHANISM mechanism{CKM_ECDH1_DERIVE, &parameters, sizeof parameters};
    client::Template readable;
    readable.number(CKA_CLASS, CKO_SECRET_KEY).number(CKA_KEY_TYPE, CKK_GENERIC_SECRET);
    readable.number(CKA_VALUE_LEN, secret.size()).flag(CKA_TOKEN, false);
    std::vector<CK_ATTRIBUTE> list = readable.flag(CKA_SENSITIVE, false).flag(CKA_EXTRACTABLE, true).attributes();
    CK_OBJECT_HANDLE derived = CK_INVALID_HANDLE;
    module.check(module->C_DeriveKey(session.handle(), &mechanism, key, list.data(), list.size(), &derived),
                 "agree on a secret");
    const ScopeExit destroy([&] { module->C_DestroyObject(session.handle(), derived); });
    CK_ATTRIBUTE value{CKA_VALUE, secret.data(), secret.size()};
    module.check(module->C_GetAttributeValue(session.handle(), derived, &value, 1), "read the shared secret");
    // A module that treats it as a number leaves out its leading zeros.
    std::rotate(secret.begin(), secret.begin() + static_cast<std::ptrdiff_t>(std::min<CK_ULONG>(value.ulValueLen, 32)),
                secret.end());

    std::optional<Secret> opened = open_output(output, secret);
    if (!opened) return CKR_ENCRYPTED_DATA_INVALID;
    plaintext = std::move(*opened);
    return CKR_OK;
}

} // namespace

Route choose_route(const TokenSession& session, std::optional<Route> wanted) {
    for (const Route route : {Route::batch, Route::ecies, Route::ecdh}) {
        if (wanted.value_or(route) == route && offers(session, route)) return route;
    }
    throw std::runtime_error(wanted ? "the token does not offer the URI's x-route"
                                    : "the token has neither CKM_ECIES nor CKM_ECDH1_DERIVE");
}

void open_outputs(Route route, const TokenSession& session, client::HomeNetworkKey key,
                  const client::PackedColumn& outputs, bool is_trial, const Report& report) {
    if (route == Route::batch) {
        const client::Results results(session, CKF_DECRYPT, whole_suci, key.handle, outputs, 0,
                                      is_trial ? CLHSM_BATCH_TRIAL : 0);
        for (std::size_t item = 0; item < outputs.count(); item++)
            report(item, results.status(item), results.status(item) == CKR_OK ? results.at(item) : ByteView());
        return;
    }
    const auto open_one = route == Route::ecies ? open_by_ecies : open_by_ecdh;
    for (std::size_t item = 0; item < outputs.count(); item++) {
        Secret plaintext;
        CK_RV code = CKR_OK;
        if (is_quantum_safe(key.profile)) {
            code = open_whole(session, key.handle, outputs.at(item), plaintext);
        } else {
            const SchemeOutput output = split_output(key.profile, outputs.at(item));
            code = output.fault != CKR_OK ? output.fault : open_one(session, key.handle, output, plaintext);
        }
        report(item, code, plaintext);
    }
}

void report_unknown_key(const TokenSession& session, std::uint8_t id, std::size_t count) {
    if (!session.module().has_batches()) return;
    CK_MECHANISM mechanism{CKM_CLHSM_SUCI, &id, sizeof id};
    std::vector<std::uint32_t> statuses(count);
    const CLHSM_BATCH batch{sizeof batch, CKF_DECRYPT, &mechanism,      CK_INVALID_HANDLE,      count,
                            nullptr,      0,           statuses.data(), CLHSM_BATCH_UNKNOWN_KEY};
    static_cast<void>(
        session.module().batch().Run(session.handle(), &batch)); // the SUCIs' answer does not depend on it
}

void warm_up_key(const TokenSession& session, CK_OBJECT_HANDLE key) {
    CK_MECHANISM mechanism = whole_suci;
    const CLHSM_BATCH batch{sizeof batch, CKF_DECRYPT, &mechanism, key, 0, nullptr, 0, nullptr, 0};
    // A key that is of no use will say so when a SUCI names it.
    static_cast<void>(session.module().batch().WarmUp(session.handle(), &batch));
}

} // namespace clhsm::sidf
