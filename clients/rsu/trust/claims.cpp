#include "clients/rsu/trust/claims.h"

#include "clients/rsu/format/curves.h"
#include "clients/token/columns.h"
#include "support/der.h"
#include "support/points.h"

namespace clhsm::rsu {
namespace {

using client::input_pointer;
using client::PackedColumn;
using client::TokenSession;

// A roadside unit has other work to do.
CLHSM_BATCH keyless_batch(CK_FLAGS operation, CK_MECHANISM& mechanism, std::span<const CLHSM_COLUMN> columns = {},
                          std::span<std::uint32_t> statuses = {}) {
    return {sizeof(CLHSM_BATCH), operation,      &mechanism,      CK_INVALID_HANDLE,   statuses.size(),
            columns.data(),      columns.size(), statuses.data(), CLHSM_BATCH_SAVE_CPU};
}

void run_keyless(const TokenSession& session, CK_FLAGS operation, CK_MECHANISM_TYPE type,
                 std::span<const CLHSM_COLUMN> columns, std::span<std::uint32_t> statuses) {
    CK_MECHANISM mechanism{type, nullptr, 0};
    const CLHSM_BATCH batch = keyless_batch(operation, mechanism, columns, statuses);
    session.module().check(session.module().batch().Run(session.handle(), &batch), "run a batch");
}

CK_RV verify_with_object(const TokenSession& session, Curve curve, ByteView key, ByteView digest, ByteView signature) {
    const CurvePoint point = decode_point(curve, key);
    if (!point) return CKR_PUBLIC_KEY_INVALID;
    client::Template object;
    object.number(CKA_CLASS, CKO_PUBLIC_KEY).number(CKA_KEY_TYPE, CKK_EC).bytes(CKA_EC_PARAMS, identifier_of(curve));
    object.bytes(CKA_EC_POINT,
                 der::wrap(der::octet_string, {encode_point(curve, point.get(), POINT_CONVERSION_UNCOMPRESSED)}));
    const CK_OBJECT_HANDLE handle = session.create(object.flag(CKA_VERIFY, true).flag(CKA_PRIVATE, false));
    const client::Module& module = session.module();
    const ScopeExit destroy([&] { module->C_DestroyObject(session.handle(), handle); });
    CK_MECHANISM mechanism{CKM_ECDSA, nullptr, 0};
    module.check(module->C_VerifyInit(session.handle(), &mechanism, handle), "start verifying");
    const CK_RV code = module->C_Verify(session.handle(), input_pointer(digest), digest.size(),
                                        input_pointer(signature), signature.size());
    if (code != CKR_SIGNATURE_INVALID) module.check(code, "verify");
    return code;
}

} // namespace

void Claims::resize(std::size_t count) {
    keys_.resize(std::max(keys_.size(), count * key_size));
    hashes_.resize(std::max(hashes_.size(), count * 64));
    signatures_.resize(std::max(signatures_.size(), count * 64));
    key_sizes_.assign(count, 0);
    statuses_.assign(count, CKR_SIGNATURE_INVALID);
    others_.clear();
}

void Claims::set(std::size_t place, const Signer& signer, const ShortBytes& data_hash, const Signature& signature) {
    if (signature.curve != Curve::p256)
        return set_digest(place, signer.key, signed_digest(data_hash, signer.hash), signature);
    std::memcpy(&keys_[place * key_size], signer.key.bytes.data(), key_size);
    std::memcpy(&hashes_[place * 64], data_hash.bytes.data(), 32);
    std::memcpy(&hashes_[place * 64 + 32], signer.hash.bytes.data(), 32);
    std::memcpy(&signatures_[place * 64], signature.r.x.data(), 32);
    std::memcpy(&signatures_[place * 64 + 32], signature.s.data(), 32);
    key_sizes_[place] = key_size;
}

void Claims::set_digest(std::size_t place, const ShortBytes& key, const ShortBytes& digest,
                        const Signature& signature) {
    Other other{place, signature.curve, key, digest, join({signature.r.x, signature.s})};
    const std::lock_guard lock(others_mutex_);
    others_.push_back(std::move(other));
}

void Claims::check_in_batches(const TokenSession& session) {
    if (std::ranges::find(key_sizes_, key_size) != key_sizes_.end()) {
        const std::array columns{
            CLHSM_COLUMN{CLHSM_COLUMN_PUBLIC_KEY, keys_.data(), keys_.size(), key_size, nullptr, key_sizes_.data()},
            CLHSM_COLUMN{CLHSM_COLUMN_DATA, hashes_.data(), hashes_.size(), 64, nullptr, nullptr},
            CLHSM_COLUMN{CLHSM_COLUMN_SIGNATURE, signatures_.data(), signatures_.size(), 64, nullptr, nullptr}};
        run_keyless(session, CKF_VERIFY, CKM_ECDSA_SHA256, columns, statuses_);
    }
    if (others_.empty()) return;
    PackedColumn curves, keys, digests, signatures;
    for (const Other& other : others_) {
        curves.add(identifier_of(other.curve));
        keys.add(other.key.view());
        digests.add(other.digest.view());
        signatures.add(other.signature);
    }
    std::vector<std::uint32_t> statuses(others_.size());
    const std::array columns{curves.as(CLHSM_COLUMN_CURVE), keys.as(CLHSM_COLUMN_PUBLIC_KEY),
                             digests.as(CLHSM_COLUMN_DATA), signatures.as(CLHSM_COLUMN_SIGNATURE)};
    run_keyless(session, CKF_VERIFY, CKM_ECDSA, columns, statuses);
    for (std::size_t i = 0; i < others_.size(); i++) statuses_[others_[i].place] = statuses[i];
}

void Claims::check_one_by_one(const TokenSession& session) {
    const auto check = [&](std::size_t place, Curve curve, ByteView key, ByteView digest, ByteView signature) {
        statuses_[place] = static_cast<std::uint32_t>(verify_with_object(session, curve, key, digest, signature));
    };
    for (std::size_t place = 0; place < key_sizes_.size(); place++) {
        const auto part = [&](ByteView column, std::size_t size) { return column.subspan(place * size, size); };
        if (key_sizes_[place] != 0)
            check(place, Curve::p256, part(keys_, key_size), hash_of(32, part(hashes_, 64)).view(),
                  part(signatures_, 64));
    }
    for (const Other& other : others_)
        check(other.place, other.curve, other.key.view(), other.digest.view(), other.signature);
}

void Claims::check(client::Link& link) {
    if (others_.empty() && std::ranges::find(key_sizes_, key_size) == key_sizes_.end()) return;
    link.use([&](const TokenSession& session, std::uint64_t /*login*/) {
        session.module().has_batches() ? check_in_batches(session) : check_one_by_one(session);
    });
}

std::string Claims::warm_up(client::Link& link, std::size_t count) {
    std::string name = "another module";
    link.use([&](const TokenSession& session, std::uint64_t /*login*/) {
        const client::Module& module = session.module();
        if (!module.has_batches()) return;
        CK_MECHANISM ecqv{CKM_CLHSM_ECQV, nullptr, 0};
        CK_MECHANISM ecdsa{CKM_ECDSA_SHA256, nullptr, 0};
        CLHSM_BATCH verifying = keyless_batch(CKF_VERIFY, ecdsa);
        for (const CLHSM_BATCH& batch : {verifying, keyless_batch(CKF_VERIFY_RECOVER, ecqv)})
            module.check(module.batch().WarmUp(session.handle(), &batch), "start the devices");
        verifying.ulItemCount = count;
        name = session.device_for(verifying);
    });
    return name;
}

bool is_signed_by(client::Link& link, const Signer& signer, const ShortBytes& data_hash, const Signature& signature) {
    if (signature.curve != signer.curve) return false;
    Claims claims;
    claims.resize(1);
    claims.set(0, signer, data_hash, signature);
    claims.check(link);
    return claims.holds(0);
}

bool is_signed_by(client::Link& link, const Signer& signer, const Envelope& envelope) {
    const SignedMessage& message = envelope.message;
    return message.hash_size == signer.hash.size &&
           is_signed_by(link, signer, hash_of_canonical(message.hash_size, message.to_be_signed, envelope.edits),
                        message.signature);
}

void reconstruct_keys(client::Link& link, std::span<Reconstruction> all) {
    if (all.empty()) return;
    link.use([&](const TokenSession& session, std::uint64_t /*login*/) {
        std::vector<Reconstruction*> batched;
        PackedColumn data, issuers;
        for (Reconstruction& one : all) {
            if (one.curve == Curve::p256 && session.module().has_batches()) {
                batched.push_back(&one);
                data.add(join({one.point.view(), one.digest.view()}));
                issuers.add(one.issuer_key.view());
            } else {
                one.key = ShortBytes::of(
                    {reconstruct_key(one.curve, one.point.view(), one.digest.view(), one.issuer_key.view())});
            }
        }
        if (batched.empty()) return;
        constexpr std::size_t size = 65;
        Bytes keys(batched.size() * size);
        std::vector<std::uint32_t> sizes(batched.size());
        std::vector<std::uint32_t> statuses(batched.size());
        const std::array columns{
            data.as(CLHSM_COLUMN_DATA), issuers.as(CLHSM_COLUMN_PUBLIC_KEY),
            CLHSM_COLUMN{CLHSM_COLUMN_RESULT, keys.data(), keys.size(), size, nullptr, sizes.data()}};
        run_keyless(session, CKF_VERIFY_RECOVER, CKM_CLHSM_ECQV, columns, statuses);
        for (std::size_t i = 0; i < batched.size(); i++) {
            if (statuses[i] == CKR_OK)
                batched[i]->key = ShortBytes::of({compress_point(ByteView(keys).subspan(i * size, size))});
        }
    });
}

} // namespace clhsm::rsu
