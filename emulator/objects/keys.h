// Between key material and the attributes that hold it.
#pragma once

#include "emulator/objects/attributes.h"
#include "host/crypto/ec_key.h"

namespace clhsm::emulator {

// The curve that an object's CKA_EC_PARAMS names. It must suit the CKA_KEY_TYPE.
host::Curve curve_of(const Attributes& key);

// A point without the DER OCTET STRING that may be around it. Only the length can tell: a bare point can start
// with the very bytes of a DER header.
ByteView bare_point(host::Curve curve, ByteView point);

std::shared_ptr<const host::EcKey> read_ec_key(const Attributes& key);

// Sets the point, the SubjectPublicKeyInfo and, in a private key, the value.
void write_ec_key(Attributes& object, const host::EcKey& key);

// Sets the value and its length, which must suit the CKA_KEY_TYPE.
void write_secret_key(Attributes& object, ByteView value);

// The object that C_CreateObject makes from a template.
Attributes import_key(const Attributes& requested);

} // namespace clhsm::emulator
