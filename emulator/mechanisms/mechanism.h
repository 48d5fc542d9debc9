// The table of mechanisms. The list that callers see and all dispatch come from it.
#pragma once

#include "emulator/calls/task.h"
#include "emulator/mechanisms/given_mechanism.h"
#include "emulator/objects/object.h"

namespace clhsm::emulator {

class Partition;
struct Mechanism;

// For the counts of a key's uses.
struct Workload {
    std::size_t items = 1;
    bool is_trial = false; // the caller has another key to try
};

// What a caller has asked for. The key has been found fit for it.
struct MechanismRequest {
    const Mechanism& mechanism;
    Use use;
    const GivenMechanism& given;
    ObjectPointer key; // null for digests and generation, and perhaps for a batch of packets
    Partition& partition;
    CK_OBJECT_HANDLE handle = CK_INVALID_HANDLE; // of the key
    bool is_batch = false;
    StoredKey stored{}; // the key itself, or on a server the one that it is a session copy of
    Workload workload{};

    ByteView secret() const { return key->attributes().bytes(CKA_VALUE); }
};

// What mechanisms share that differ only in their hash. It has one of the four functions.
struct Family {
    CK_FLAGS flags = 0;
    // The keys that it takes or, the first, that it makes. CKK_GENERIC_SECRET stands for the HMAC types too.
    std::array<CK_KEY_TYPE, 2> key_types{};
    CK_ULONG smallest_key = 0; // in the unit that the standard gives each mechanism
    CK_ULONG largest_key = 0;

    Task (*prepare)(const MechanismRequest& request) = nullptr;
    std::unique_ptr<Call> (*start)(const MechanismRequest& request) = nullptr;
    // The new key's value: `size` bytes if that is given. With CKF_GENERATE, it comes from the parameters alone.
    Secret (*derive)(const MechanismRequest& request, std::optional<std::size_t> size) = nullptr;
    // Fills in a key, a group, or a public and a private key.
    void (*generate)(std::span<Attributes> objects) = nullptr;
    CK_OBJECT_CLASS generated_class = CKO_SECRET_KEY; // or derived
    // Beside `prepare`, for batches whose items each bring a public key, and perhaps a curve.
    Task (*prepare_keyless)(const Mechanism& mechanism, bool items_have_curves) = nullptr;
    bool items_name_keys = false; // so a batch needs none of its own
};

constexpr CK_KEY_TYPE any_secret_key = CK_UNAVAILABLE_INFORMATION;
constexpr std::array<CK_KEY_TYPE, 2> only(CK_KEY_TYPE type) { return {type, type}; }

constexpr CK_FLAGS encrypts_and_wraps = CKF_ENCRYPT | CKF_DECRYPT | CKF_WRAP | CKF_UNWRAP;
constexpr CK_FLAGS signs = CKF_SIGN | CKF_VERIFY;
constexpr CK_FLAGS on_named_curves = CKF_EC_F_P | CKF_EC_NAMEDCURVE;
constexpr CK_FLAGS on_weierstrass_curves = on_named_curves | CKF_EC_UNCOMPRESS | CKF_EC_COMPRESS;

struct Mechanism {
    CK_MECHANISM_TYPE type = 0;
    const char* name = "";
    const Family* family = nullptr;
    std::optional<host::Hash> hash{};

    // Its family's, but that SLH-DSA only verifies where OpenSSL lacks it.
    CK_FLAGS flags() const;
    bool is_offered() const { return flags() != 0; }
};

// Luna's own or older number for a mechanism.
struct Alias {
    CK_MECHANISM_TYPE type;
    CK_MECHANISM_TYPE stands_for;
};

std::span<const Mechanism> all_mechanisms();
std::span<const Alias> all_aliases();
CK_MECHANISM_TYPE without_alias(CK_MECHANISM_TYPE type);

// These throw CKR_MECHANISM_INVALID.
const Mechanism& find_mechanism(CK_MECHANISM_TYPE type);
const Mechanism& find_mechanism(CK_MECHANISM_TYPE type, Use use);

// Each is in the file of its name.
namespace families {
extern const Family ecies, suci;
extern const Family ecdsa, ecqv, eddsa, dsa; // signatures.cpp
extern const Family rsa_raw, rsa_pkcs1, rsa_pkcs1_signature, rsa_pss, rsa_oaep;
extern const Family aes, des3;                                                  // ciphers.cpp
extern const Family digest, shake, hmac, general_hmac, aes_mac, gmac, des3_mac; // digests.cpp
extern const Family ecdh, dh, aes_derivation, digest_derivation;                // derivation.cpp
extern const Family prf_kdf, pbkdf2;                                            // kdfs.cpp
extern const Family authentication, rewrapping;
extern const Family v2x_decryption, v2x_derivation;       // v2x.cpp
extern const Family ml_kem, ml_dsa, slh_dsa, hss, falcon; // post_quantum.cpp
extern const Family null_cipher, cipher_128, cipher_256, aes_cipher_128, aes_cipher_256, null_mac, mac_128, mac_256,
    aes_mac_128, aes_mac_256, pdcp; // packets.cpp
extern const Family generic_keys, aes_keys, des2_keys, des3_keys, ec_pairs, edwards_pairs, montgomery_pairs, rsa_pairs,
    dsa_pairs, dh_pairs, ml_kem_pairs, ml_dsa_pairs, x_wing_pairs, slh_dsa_pairs, dsa_groups,
    dh_groups; // generation.cpp
} // namespace families

} // namespace clhsm::emulator
