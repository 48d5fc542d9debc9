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
// These make a value safe to print, and shorten a long one.
std::string start_in_hex(ByteView value);
std::string start_in_quotes(ByteView value);
// Its id and label.
std::string describe_names(const Attributes& object);

} // namespace clhsm::emulator
