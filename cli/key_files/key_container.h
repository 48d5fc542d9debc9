// Key files under a passphrase: PKCS#12, and encrypted PKCS#8.
#pragma once

#include "support/bytes.h"

#include <functional>
#include <optional>

namespace clhsm::cli {

// Called at most once, and only if the file needs a passphrase. It may be empty where none can be given.
using AskPassphrase = std::function<Secret()>;

// The DER of each private key, in PKCS#8, and of each certificate. Nothing if `der` is no such file.
// Throws std::runtime_error.
std::optional<std::vector<Secret>> open_container(ByteView der, const AskPassphrase& ask);

} // namespace clhsm::cli
