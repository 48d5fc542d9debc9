// A Falcon-512 public key's encoding (Falcon's specification, version 1.2, section 3.11.4).
#pragma once

#include "host/lattice/factors.h"
#include "support/bytes.h"

namespace clhsm::host {

// The value has 897 bytes. Throws InvalidKey.
FalconPolynomial decode_falcon_key(ByteView value);
// From least residues.
Bytes encode_falcon_key(const FalconPolynomial& h);

} // namespace clhsm::host
