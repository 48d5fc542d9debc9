// Open Quantum Safe's library, if it is installed.
#pragma once

#include "support/bytes.h"

#include <functional>
#include <string>

namespace clhsm::reference {

using Verifier = std::function<bool(ByteView message, ByteView signature)>;

// `scheme` is as in its functions' names, such as falcon_512. Empty if there is no such library or function.
Verifier liboqs_verifier(const std::string& scheme, ByteView public_key);

} // namespace clhsm::reference
