// The parts of verifying SLH-DSA-SHA2-128s and 128f (FIPS 205), on OpenSSL's SHA-256. OpenSSL has the whole only from
// version 3.5 on.
#pragma once

#include "host/crypto/hash.h"
#include "host/crypto/parameter_sets.h"
#include "opencl/hash/slh_dsa_contract.h"

namespace clhsm::host {

// For one PK.seed, on one thread.
class SlhDsaHashes {
public:
    static constexpr std::size_t n = 16;
    using Node = std::array<std::uint8_t, n>;
    using Digits = std::array<unsigned, CLHSM_WOTS_CHAINS>;

    // A key pair of the hypertree.
    struct Leaf {
        unsigned layer = 0;
        std::uint64_t tree = 0;
        std::uint32_t index = 0;
    };

    SlhDsaHashes(const ParameterSet& set, ByteView seed);

    const SlhDsaShape& shape() const { return shape_; }
    // Of the XMSS signature that each layer has.
    std::size_t layer_size() const { return n * (CLHSM_WOTS_CHAINS + shape_.height); }

    // H_msg. M' comes in two parts.
    Bytes digest(ByteView r, ByteView root, ByteView prefix, ByteView message);
    Leaf leaf_in(unsigned layer, ByteView digest) const;
    // What the first so many layers of a signature give. With all of them it must be PK.root.
    Node root_of(unsigned layers, ByteView digest, ByteView signature);

    // Algorithms 5 and 11, and the steps at which algorithm 8 starts its chains.
    Node chain(const Leaf& leaf, unsigned number, ByteView value, unsigned from, unsigned to);
    Node xmss_root(const Leaf& leaf, const Node& message, ByteView signature);
    static Digits digits_of(const Node& message);

private:
    // The type, and the three words that follow it.
    using Address = std::array<std::uint32_t, 4>;

    Node hash(const Leaf& leaf, const Address& address, ByteView first, ByteView second = {});
    Node climb(const Leaf& leaf, Address address, Node node, ByteView path);
    Node fors_key(ByteView digest, ByteView signature);

    SlhDsaShape shape_;
    Bytes input_; // starts with PK.seed and its padding
    Hasher sha256_{Hash::sha256};
};

} // namespace clhsm::host
