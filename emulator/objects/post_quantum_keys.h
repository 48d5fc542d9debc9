// Between post-quantum keys and the attributes that hold them.
#pragma once

#include "emulator/objects/attributes.h"
#include "host/lattice/post_quantum_key.h"

namespace clhsm::emulator {

CK_KEY_TYPE key_type_of(const host::ParameterSet& set);
bool is_post_quantum(CK_KEY_TYPE type);
// From CKA_KEY_TYPE and CKA_PARAMETER_SET, which X-Wing may lack.
const host::ParameterSet& parameter_set_of(const Attributes& key);

// Throws InvalidKey.
host::PostQuantumKey::Pointer read_post_quantum_key(const Attributes& key);
// A type or parameter set that the object has must be the key's.
void write_post_quantum_key(Attributes& object, const host::PostQuantumKey& key);

} // namespace clhsm::emulator
