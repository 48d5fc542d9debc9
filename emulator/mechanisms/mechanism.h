// The table of mechanisms. The list that callers see and all dispatch come from it.
#pragma once

#include "emulator/objects/object.h"
#include "host/crypto/hash.h"
#include "host/operation.h"

#include <functional>

namespace clhsm::emulator {

enum class Use : CK_FLAGS {
    encrypt = CKF_ENCRYPT,
    decrypt = CKF_DECRYPT,
    sign = CKF_SIGN,
    verify = CKF_VERIFY,
    derive = CKF_DERIVE,
    generate_pair = CKF_GENERATE_KEY_PAIR,
};

using KeyPointer = std::shared_ptr<const host::EcKey>;

// A mechanism with its parameters and key, as operations of the compute library.
struct Task {
    std::unique_ptr<host::Operation> operation{};
    // For single calls: the hash that the data goes through first, and the operation on its digest.
    std::optional<host::Hash> prehash{};
    std::unique_ptr<host::Operation> on_digest{};
    // For single calls: an equal operation that has kernels, and the inputs that it is equal for.
    std::unique_ptr<host::Operation> shortcut{};
    std::function<bool(ByteView)> shortcut_applies{};

    KeyPointer verifying_key{};
    CK_RV bad_point = CKR_PUBLIC_KEY_INVALID;
};

struct Mechanism {
    CK_MECHANISM_TYPE type = 0;
    const char* name = "";
    CK_FLAGS flags = 0;
    std::optional<host::Curve> only_curve;
    // For encrypting, decrypting, signing and verifying. The key is null where each item of a batch has its own.
    Task (*prepare)(Use use, const CK_MECHANISM& given, KeyPointer key) = nullptr;
    // The new key's value. `size` is the template's CKA_VALUE_LEN.
    Secret (*derive)(const CK_MECHANISM& given, const host::EcKey& base, std::optional<std::size_t> size) = nullptr;
};

std::span<const Mechanism> all_mechanisms();

// These throw CKR_MECHANISM_INVALID.
const Mechanism& find_mechanism(CK_MECHANISM_TYPE type);
const Mechanism& find_mechanism(CK_MECHANISM_TYPE type, Use use);

// An object's key, if its class, curve and attributes allow this use. A null object is a bad handle.
KeyPointer usable_key(const Mechanism& mechanism, Use use, const ObjectPointer& object);

// The CK_RV for each status of an item.
host::StatusCodes status_codes(Use use, const Task& task);

// One file for each.
Task prepare_ecies(Use use, const CK_MECHANISM& given, KeyPointer key);
Task prepare_suci(Use use, const CK_MECHANISM& given, KeyPointer key);
Task prepare_ecdsa(Use use, const CK_MECHANISM& given, KeyPointer key);
Secret derive_ecdh(const CK_MECHANISM& given, const host::EcKey& base, std::optional<std::size_t> size);

} // namespace clhsm::emulator
