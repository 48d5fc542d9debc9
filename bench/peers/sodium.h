#pragma once

#include "support/bytes.h"

namespace clhsm::reference {

// Whether libsodium is installed. It is loaded and not linked, so that nothing else needs it.
bool has_sodium();
// All of de-concealing under profile A but one block of AES, which libsodium lacks. True if the MAC is right.
bool sodium_accepts(ByteView private_key, ByteView scheme_output);

} // namespace clhsm::reference
