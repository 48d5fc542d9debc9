// Intel's multi-buffer library, which takes eight items at a time. It is loaded and not linked, so that nothing else
// needs it. It gets only the arithmetic on the curve: its points are decompressed beforehand, and it derives no keys.
#pragma once

#include "reference/curves.h"

#include <functional>

namespace clhsm::reference {

// Whether libcrypto_mb.so is on the loader's path.
bool has_crypto_mb();

// Makes one thread's function, which does an item and says whether it came out right. Take the items in order.
using PeerMaker = std::function<std::function<bool(std::size_t item)>()>;

// The shared secrets of a private key with these points, which are compared with OpenSSL's.
PeerMaker crypto_mb_agreement(Scheme profile, ByteView private_key, const std::vector<ByteView>& points);

struct SignedDigest {
    ByteView key;
    ByteView digest;
    ByteView signature;
    bool is_valid = true;
};
PeerMaker crypto_mb_verifying(const std::vector<SignedDigest>& signatures);

} // namespace clhsm::reference
