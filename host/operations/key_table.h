// A table of one public key's multiples, with which its signatures verify in under half the time.
#pragma once

#include "host/crypto/curves.h"
#include "opencl/base/contract.h"

namespace clhsm::host {

// The entries that opencl/base/contract.h describes, and then the key itself, uncompressed.
constexpr std::size_t key_table_entries_size = std::size_t{CLHSM_COMB_BLOCKS} * CLHSM_COMB_ENTRIES * 2 * scalar_size;
constexpr std::size_t key_table_size = key_table_entries_size + 1 + 2 * scalar_size;

// It takes about as long as seven verifications in OpenSSL. The key must be a point of P-256.
Bytes make_key_table(ByteView public_key);

} // namespace clhsm::host
