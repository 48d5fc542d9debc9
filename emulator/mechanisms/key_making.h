// The objects that C_GenerateKeyPair and C_DeriveKey make.
#pragma once

#include "emulator/objects/object.h"

namespace clhsm::emulator {

// The public key, then the private one.
std::vector<Attributes> generate_key_pair(const CK_MECHANISM& given, Attributes public_template,
                                          Attributes private_template);

Attributes derive_key(const CK_MECHANISM& given, const ObjectPointer& base, Attributes requested);

} // namespace clhsm::emulator
