#include "clients/arpf/wrapping.h"

#include "clients/arpf/columns.h"
#include "support/handles.h"

#include <array>

namespace clhsm::arpf {
namespace {

using client::input_pointer;
using client::TokenSession;
using Source = std::optional<CLHSM_REWRAP_PARAMS>;

// A Luna has numbers of its own for the key wraps, and SoftHSM2 has that of version 2.40.
CK_MECHANISM_TYPE first_offered(const TokenSession& session, std::initializer_list<CK_MECHANISM_TYPE> types) {
    CK_SESSION_INFO about{};
    session.module().check(session.module()->C_GetSessionInfo(session.handle(), &about), "read the session's state");
    for (const CK_MECHANISM_TYPE type : types) {
        CK_MECHANISM_INFO info{};
        if (session.module()->C_GetMechanismInfo(about.slotID, type, &info) == CKR_OK) return type;
    }
    return *types.begin();
}

CK_MECHANISM_TYPE mechanism_for(const TokenSession& session, clhsm_arpf_mode mode, CK_KEY_TYPE type) {
    switch (mode) {
    case CLHSM_ARPF_ECB: return type == CKK_AES ? CKM_AES_ECB : CKM_DES3_ECB;
    case CLHSM_ARPF_CBC: return type == CKK_AES ? CKM_AES_CBC : CKM_DES3_CBC;
    case CLHSM_ARPF_KW: return first_offered(session, {CKM_AES_KW, CKM_AES_KEY_WRAP});
    case CLHSM_ARPF_KWP: return first_offered(session, {CKM_AES_KWP, CKM_AES_KEY_WRAP_KWP, CKM_AES_KEY_WRAP_PAD});
    default: throw std::invalid_argument("unknown mode");
    }
}

void settle(const TokenSession& session, CK_RV code, std::size_t size, clhsm_arpf_key& wrapped) {
    if (!says_bad_record(code)) session.module().check(code, "wrap a key");
    if (code != CKR_OK) wrapped = {};
    if (code == CKR_OK) wrapped.size = static_cast<std::uint32_t>(size);
}

void wrap_in_batch(const TokenSession& session, CK_OBJECT_HANDLE storage_key, Source source,
                   std::span<const clhsm_arpf_key> given, std::span<clhsm_arpf_key> wrapped) {
    std::vector<std::uint32_t> sizes(given.size());
    std::vector<std::uint32_t> lengths(given.size());
    std::vector<std::uint32_t> statuses(given.size());
    for (std::size_t item = 0; item < given.size(); item++)
        sizes[item] = static_cast<std::uint32_t>(bytes_in(given[item]).size());
    // A result's slot is a whole stride, so the last one would reach past the caller's array.
    Bytes results(given.size() * sizeof clhsm_arpf_key::bytes);
    const std::array columns{column_of(CLHSM_COLUMN_DATA, given, given.front().bytes, sizes.data()),
                             CLHSM_COLUMN{CLHSM_COLUMN_RESULT, results.data(), results.size(),
                                          sizeof clhsm_arpf_key::bytes, nullptr, lengths.data()}};
    CK_MECHANISM mechanism{CKM_CLHSM_REWRAP, source ? &*source : nullptr, source ? sizeof *source : 0};
    const CLHSM_BATCH batch{sizeof batch,   CKF_ENCRYPT,     &mechanism, storage_key, given.size(), columns.data(),
                            columns.size(), statuses.data(), 0};
    session.module().check(session.module().batch().Run(session.handle(), &batch), "wrap with the storage key");
    for (std::size_t item = 0; item < given.size(); item++) {
        std::copy_n(&results[item * sizeof wrapped[item].bytes], sizeof wrapped[item].bytes, wrapped[item].bytes);
        settle(session, statuses[item], lengths[item], wrapped[item]);
    }
}

// The key is a sensitive session object for a moment.
CK_RV wrap_one(const TokenSession& session, CK_MECHANISM wrapping, CK_OBJECT_HANDLE storage_key, Source source,
               ByteView given, clhsm_arpf_key& wrapped, CK_ULONG& size) {
    const client::Module& module = session.module();
    const CK_MECHANISM_TYPE type = source ? source->mechanism : CKM_AES_ECB;
    const std::size_t iv_size = type == CKM_AES_CBC ? 16 : type == CKM_DES3_CBC ? 8 : 0;
    const bool is_bare = iv_size != 0 || type == CKM_AES_ECB || type == CKM_DES3_ECB;
    const std::size_t key_size = given.size() - (is_bare ? 0 : 8);
    if (key_size != 16 && key_size != 32) return CKR_DATA_LEN_RANGE;

    client::Template secret;
    secret.number(CKA_CLASS, CKO_SECRET_KEY).number(CKA_KEY_TYPE, CKK_GENERIC_SECRET).flag(CKA_TOKEN, false);
    secret.flag(CKA_SENSITIVE, true).flag(CKA_EXTRACTABLE, true);
    CK_OBJECT_HANDLE key = CK_INVALID_HANDLE;
    if (source) {
        if (is_bare) secret.number(CKA_VALUE_LEN, key_size);
        std::vector<CK_ATTRIBUTE> list = secret.attributes();
        CK_MECHANISM opening{type, iv_size != 0 ? source->iv : nullptr, iv_size};
        const CK_RV code = module->C_UnwrapKey(session.handle(), &opening, source->hSourceKey, input_pointer(given),
                                               given.size(), list.data(), list.size(), &key);
        if (code != CKR_OK) return code;
    } else {
        key = session.create(secret.bytes(CKA_VALUE, given));
    }
    const ScopeExit destroy([&] { module->C_DestroyObject(session.handle(), key); });
    return module->C_WrapKey(session.handle(), &wrapping, storage_key, key, wrapped.bytes, &size);
}

} // namespace

void wrap_all(LabelledKeys& keys, const char* storage_key, const clhsm_arpf_source* source,
              std::span<const clhsm_arpf_key> given, std::span<clhsm_arpf_key> wrapped) {
    keys.use([&](const TokenSession& session, const LabelledKeys::Find& find) {
        const CK_OBJECT_HANDLE storage = find(storage_key).handle;
        Source from;
        if (source != nullptr) {
            const LabelledKey key = find(source->key);
            from = {key.handle, mechanism_for(session, source->mode, key.type), {}};
            std::ranges::copy(source->iv, from->iv);
        }
        if (session.module().has_batches()) return wrap_in_batch(session, storage, from, given, wrapped);
        const CK_MECHANISM wrapping{mechanism_for(session, CLHSM_ARPF_KWP, CKK_AES), nullptr, 0};
        for (std::size_t item = 0; item < given.size(); item++) {
            wrapped[item] = {};
            CK_ULONG size = sizeof wrapped[item].bytes;
            const CK_RV code = wrap_one(session, wrapping, storage, from, bytes_in(given[item]), wrapped[item], size);
            settle(session, code, size, wrapped[item]);
        }
    });
}

} // namespace clhsm::arpf
