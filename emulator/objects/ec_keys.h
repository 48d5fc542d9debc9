// Between keys on curves and the attributes that hold them.
#pragma once

#include "emulator/objects/attributes.h"
#include "host/crypto/ec_key.h"

namespace clhsm::emulator {

// The curve that an object's CKA_EC_PARAMS names. It must suit the CKA_KEY_TYPE.
host::Curve curve_of(const Attributes& key);
CK_KEY_TYPE key_type_of(host::Curve curve);

// A point without the DER OCTET STRING that may be around it. Only the length can tell: a bare point can start
// with the very bytes of a DER header.
ByteView bare_point(host::Curve curve, ByteView point);

// Throws InvalidKey for a value that is no key of its curve.
std::shared_ptr<const host::EcKey> read_ec_key(const Attributes& key);

// Sets the point and, in a private key, the value. A point or curve that the object has must be the key's.
void write_ec_key(Attributes& object, const host::EcKey& key);

} // namespace clhsm::emulator
