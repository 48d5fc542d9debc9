#pragma once

#include "support/bytes.h"

namespace clhsm::host {

// OpenSSL does not show a key schedule, so this works one out (FIPS 197 sections 4, 5.1.1 and 5.2), with no table.
Secret aes_round_keys(ByteView key);

} // namespace clhsm::host
