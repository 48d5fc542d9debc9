// Objects in words, for the audit log and for listings. Nothing here is secret.
#pragma once

#include "emulator/objects/attributes.h"

namespace clhsm::emulator {

// Such as "private-key".
std::string class_name_of(const Attributes& object);
// Such as "aes-256", "rsa-2048" or "prime256v1". Empty for what has no key type.
std::string type_name_of(const Attributes& object);

// Its class, type and CKA_OUID.
std::string describe_kind(const Attributes& object);
// Its label and id, made safe to print, and shortened if they are long.
std::string describe_names(const Attributes& object);

} // namespace clhsm::emulator
