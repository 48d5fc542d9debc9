// Writing a signed message.
#pragma once

#include "clhsm/rsu.h"
#include "clients/rsu/format/structures.h"

namespace clhsm::rsu {

// A key's choice of curve is written in the same way.
void write_on_curve(Writer& writer, Curve curve, ByteView contents);
void write_signature(Writer& writer, const Signature& signature);

// Its `time` must be set. It asks for certificates in ETSI's inline form, or else for the first one in IEEE's.
Bytes to_be_signed_data(const clhsm_rsu_signing& signing, bool asks_inline = false);
// With no `certificate`, the signer is named by `id`.
Bytes signed_message(ByteView to_be_signed, ByteView certificate, Id id, const Signature& signature);

} // namespace clhsm::rsu
