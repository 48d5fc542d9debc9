// Making, checking and expanding ML-KEM and ML-DSA keys, through the host's kernels. All sizes have been checked. A
// pair is the public key and then the private one.
#pragma once

#include "host/crypto/parameter_sets.h"

namespace clhsm::host {

Secret lattice_pair_from_seed(const ParameterSet& set, ByteView seed);
// Works out again all that follows from the private key's secrets, for the caller to compare. Throws InvalidKey.
Secret complete_lattice_pair(const ParameterSet& set, ByteView private_key);
// The modulus check of FIPS 203 section 7.2. Throws InvalidKey.
void check_encapsulation_key(ByteView key);

// As opencl/lattice/contract.h describes it. The private key may be empty.
Secret expand_lattice_key(const ParameterSet& set, ByteView public_key, ByteView private_key);

} // namespace clhsm::host
