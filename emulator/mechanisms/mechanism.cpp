#include "emulator/mechanisms/mechanism.h"

#include "emulator/objects/keys.h"

namespace clhsm::emulator {
namespace {

using host::Curve;

constexpr CK_FLAGS named = CKF_EC_F_P | CKF_EC_NAMEDCURVE;
constexpr CK_FLAGS p256 = named | CKF_EC_UNCOMPRESS | CKF_EC_COMPRESS;
constexpr CK_FLAGS x25519 = named | CKF_EC_CURVENAME;

constexpr auto mechanisms = std::to_array<Mechanism>({
    {CKM_EC_KEY_PAIR_GEN, "CKM_EC_KEY_PAIR_GEN", CKF_GENERATE_KEY_PAIR | p256, Curve::p256},
    {CKM_EC_MONTGOMERY_KEY_PAIR_GEN, "CKM_EC_MONTGOMERY_KEY_PAIR_GEN", CKF_GENERATE_KEY_PAIR | x25519, Curve::x25519},
    {CKM_ECDSA, "CKM_ECDSA", CKF_SIGN | CKF_VERIFY | p256, Curve::p256, prepare_ecdsa},
    {CKM_ECDSA_SHA256, "CKM_ECDSA_SHA256", CKF_SIGN | CKF_VERIFY | p256, Curve::p256, prepare_ecdsa},
    {CKM_ECDH1_DERIVE, "CKM_ECDH1_DERIVE", CKF_DERIVE | p256 | x25519, {}, nullptr, derive_ecdh},
    {CKM_ECIES, "CKM_ECIES", CKF_ENCRYPT | CKF_DECRYPT | p256 | x25519, {}, prepare_ecies},
    {CKM_CLHSM_SUCI, "CKM_CLHSM_SUCI", CKF_ENCRYPT | CKF_DECRYPT | p256 | x25519, {}, prepare_suci},
});

CK_ATTRIBUTE_TYPE permission_for(Use use) {
    switch (use) {
    case Use::encrypt: return CKA_ENCRYPT;
    case Use::decrypt: return CKA_DECRYPT;
    case Use::sign: return CKA_SIGN;
    case Use::verify: return CKA_VERIFY;
    default: return CKA_DERIVE;
    }
}

// An empty list allows all.
bool allows(ByteView list, CK_MECHANISM_TYPE type) {
    for (std::size_t at = 0; at + sizeof type <= list.size(); at += sizeof type) {
        if (same_bytes(list.subspan(at, sizeof type), bytes_of_value(type))) return true;
    }
    return list.empty();
}

} // namespace

std::span<const Mechanism> all_mechanisms() { return mechanisms; }

const Mechanism& find_mechanism(CK_MECHANISM_TYPE type) {
    for (const Mechanism& mechanism : mechanisms) {
        if (mechanism.type == type) return mechanism;
    }
    throw Error(CKR_MECHANISM_INVALID, "the module does not have that mechanism");
}

const Mechanism& find_mechanism(CK_MECHANISM_TYPE type, Use use) {
    const Mechanism& mechanism = find_mechanism(type);
    if ((mechanism.flags & static_cast<CK_FLAGS>(use)) == 0)
        throw Error(CKR_MECHANISM_INVALID, std::string(mechanism.name) + " cannot be used for that");
    return mechanism;
}

KeyPointer usable_key(const Mechanism& mechanism, Use use, const ObjectPointer& object) {
    require(object != nullptr, CKR_KEY_HANDLE_INVALID,
            "there is no such key, or it is private and no user is logged in");
    const Attributes& attributes = object->attributes();
    const bool needs_public = use == Use::encrypt || use == Use::verify;
    require(attributes.number(CKA_CLASS) == (needs_public ? CKO_PUBLIC_KEY : CKO_PRIVATE_KEY),
            CKR_KEY_TYPE_INCONSISTENT, needs_public ? "this needs a public key" : "this needs a private key");
    require(!object->is_locked(), CKR_USER_NOT_LOGGED_IN, "a stored key needs the user's login");
    const KeyPointer& key = object->ec_key();
    require(mechanism.only_curve.value_or(key->curve()) == key->curve(), CKR_KEY_TYPE_INCONSISTENT,
            "the mechanism does not work on this key's curve");
    require(attributes.flag(permission_for(use)), CKR_KEY_FUNCTION_NOT_PERMITTED,
            "the key's attributes forbid this use");
    require(allows(attributes.bytes(CKA_ALLOWED_MECHANISMS), mechanism.type), CKR_MECHANISM_INVALID,
            "the mechanism is not in the key's CKA_ALLOWED_MECHANISMS");
    return key;
}

host::StatusCodes status_codes(Use use, const Task& task) {
    host::StatusCodes codes{};
    const auto set = [&](host::Status status, CK_RV code) {
        codes.at(static_cast<std::size_t>(status)) = static_cast<std::uint32_t>(code);
    };
    codes.fill(CKR_GENERAL_ERROR);
    set(host::Status::ok, CKR_OK);
    set(host::Status::outside_buffer, CKR_ARGUMENTS_BAD);
    set(host::Status::bad_length, use == Use::decrypt ? CKR_ENCRYPTED_DATA_LEN_RANGE : CKR_DATA_LEN_RANGE);
    set(host::Status::bad_point, task.bad_point);
    set(host::Status::bad_mac, CKR_ENCRYPTED_DATA_INVALID);
    set(host::Status::bad_signature_length, CKR_SIGNATURE_LEN_RANGE);
    set(host::Status::bad_signature, CKR_SIGNATURE_INVALID);
    set(host::Status::output_too_small, CKR_BUFFER_TOO_SMALL);
    return codes;
}

} // namespace clhsm::emulator
