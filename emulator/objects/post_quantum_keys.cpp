#include "emulator/objects/post_quantum_keys.h"

#include "emulator/objects/rules.h"

namespace clhsm::emulator {
namespace {

// In the order of host::PostQuantum.
constexpr std::array post_quantum_types{CKK_ML_KEM, CKK_ML_DSA, CKK_CLHSM_XWING, CKK_SLH_DSA, CKK_CLHSM_FALCON};

} // namespace

CK_KEY_TYPE key_type_of(const host::ParameterSet& set) {
    return post_quantum_types.at(static_cast<std::size_t>(set.kind));
}

bool is_post_quantum(CK_KEY_TYPE type) {
    return std::count(post_quantum_types.begin(), post_quantum_types.end(), type) != 0;
}

const host::ParameterSet& parameter_set_of(const Attributes& key) {
    const CK_KEY_TYPE type = key.number(CKA_KEY_TYPE);
    if (type == CKK_CLHSM_XWING && !key.has(CKA_PARAMETER_SET)) return host::x_wing;
    if (type == CKK_CLHSM_FALCON && !key.has(CKA_PARAMETER_SET)) return host::falcon_512;
    for (const host::ParameterSet& set : host::parameter_sets) {
        if (key_type_of(set) == type && set.number == key.number(CKA_PARAMETER_SET)) return set;
    }
    throw Error(CKR_PARAMETER_SET_NOT_SUPPORTED, "that type of key has no such CKA_PARAMETER_SET");
}

host::PostQuantumKey::Pointer read_post_quantum_key(const Attributes& key) {
    const host::ParameterSet& set = parameter_set_of(key);
    if (!has_secrets(key)) return host::PostQuantumKey::from_public(set, key.bytes(CKA_VALUE));
    const ByteView seed = key.bytes_or_none(CKA_SEED);
    return host::PostQuantumKey::from_private(set, seed,
                                              seed.empty() ? key.bytes(CKA_VALUE) : key.bytes_or_none(CKA_VALUE));
}

void write_post_quantum_key(Attributes& object, const host::PostQuantumKey& key) {
    object.agree_on(CKA_KEY_TYPE, bytes_of_value(key_type_of(key.set())));
    object.agree_on(CKA_PARAMETER_SET, bytes_of_value(CK_ULONG{key.set().number}));
    object.set(CKA_VALUE, has_secrets(object) ? key.private_value() : key.public_value());
    if (has_secrets(object) && !key.seed().empty()) object.set(CKA_SEED, key.seed());
}

} // namespace clhsm::emulator
