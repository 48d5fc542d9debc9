// Seeded items, made with OpenSSL alone, and what each must give.
#pragma once

#include "host/core/examples.h"
#include "host/crypto/hash.h"
#include "host/operations/ecdsa.h"
#include "host/operations/suci.h"
#include "reference/curves.h"

#include <numeric>

namespace clhsm::test {

using host::Example;
using host::Status;
using reference::random_bytes;
using reference::Scheme;

// NOLINTNEXTLINE(cert-msc51-cpp): seeded on purpose
inline reference::Random seeded(std::uint64_t seed) { return reference::Random(seed); }

inline host::SuciDecrypt suci_operation(Scheme profile, ByteView key) {
    return host::SuciDecrypt(
        host::EcKey::from_private(profile == Scheme::profile_a ? host::Curve::x25519 : host::Curve::p256, key));
}

// Every fifth has one bit of its ciphertext or tag flipped.
inline std::vector<Example> random_sucis(Scheme profile, ByteView key, std::span<const std::size_t> sizes,
                                         reference::Random& random) {
    reference::Suci network(profile, key);
    std::vector<Example> examples;
    for (const std::size_t size : sizes) {
        const Bytes plaintext = random_bytes(random, size);
        Bytes item = network.conceal(random_bytes(random, 32), plaintext);
        if (examples.size() % 5 == 4) {
            item[item.size() - 1 - random() % (size + 8)] ^= static_cast<std::uint8_t>(1 << random() % 8);
            examples.push_back({{item}, Status::bad_mac});
        } else {
            examples.push_back({{item}, Status::ok, plaintext});
        }
    }
    return examples;
}

// Each has its own key, half of them compressed. Every fifth has one bit of its signature flipped.
inline std::vector<Example> random_signatures(host::SignedData kind, std::span<const std::size_t> sizes,
                                              reference::Random& random) {
    reference::Ecdsa signer;
    std::vector<Example> examples;
    for (const std::size_t size : sizes) {
        const Bytes key = random_bytes(random, 32);
        const Bytes point = reference::public_key(Scheme::profile_b, key);
        const Bytes data = random_bytes(random, size);
        const Bytes digest =
            kind == host::SignedData::digest ? data : host::Hasher(host::Hash::sha256).update(data).finish();
        Bytes signature = signer.sign(key, random_bytes(random, 32), digest);
        const bool is_forged = examples.size() % 5 == 4;
        if (is_forged) signature[random() % 64] ^= static_cast<std::uint8_t>(1 << random() % 8);
        examples.push_back({{random() % 2 == 0 ? point : compress_point(point), data, signature},
                            is_forged ? Status::bad_signature : Status::ok});
    }
    return examples;
}

// 0, 1, 2 and so on below `count`, and then the others.
inline std::vector<std::size_t> sizes_up_to(std::size_t count, std::initializer_list<std::size_t> others = {}) {
    std::vector<std::size_t> sizes(count);
    std::iota(sizes.begin(), sizes.end(), 0);
    sizes.insert(sizes.end(), others);
    return sizes;
}

} // namespace clhsm::test
