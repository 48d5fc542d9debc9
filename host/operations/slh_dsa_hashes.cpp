#include "host/operations/slh_dsa_hashes.h"

#include "host/core/supply.h"
#include "support/big_endian.h"

namespace clhsm::host {
namespace {

using Node = SlhDsaHashes::Node;

constexpr std::array<SlhDsaShape, 2> slh_dsa_shapes{CLHSM_SLH_DSA_SHAPES};
constexpr std::size_t padded_seed_size = 64;

// As a big-endian number.
std::uint64_t bits_in(ByteView bytes, std::size_t start, std::size_t count) {
    std::uint64_t number = 0;
    for (std::size_t bit = start; bit < start + count; bit++)
        number = number << 1 | (unsigned{bytes[bit / 8]} >> (7 - bit % 8) & 1);
    return number;
}

} // namespace

SlhDsaHashes::SlhDsaHashes(const ParameterSet& set, ByteView seed)
    : shape_(slh_dsa_shapes[&set == &slh_dsa_128s ? CLHSM_SLH_DSA_128S : CLHSM_SLH_DSA_128F]),
      input_(join({seed, Bytes(padded_seed_size - n)})) {}

Bytes SlhDsaHashes::digest(ByteView r, ByteView root, ByteView prefix, ByteView message) {
    const ByteView seed = ByteView(input_).first(n);
    const Bytes inner = sha256_.update(r).update(seed).update(root).update(prefix).update(message).finish();
    Bytes mask;
    for (const unsigned counter : {0U, 1U})
        append(mask, sha256_.update(r).update(seed).update(inner).update(big_endian<4>(counter)).finish());
    return mask;
}

SlhDsaHashes::Leaf SlhDsaHashes::leaf_in(unsigned layer, ByteView digest) const {
    const unsigned tree_bits = (shape_.layers - 1) * shape_.height;
    const std::size_t tree_end =
        round_up(std::size_t{shape_.fors_trees} * shape_.fors_height, 8) + round_up(tree_bits, 8);
    const std::size_t leaf_end =
        layer == 0 ? tree_end + round_up(shape_.height, 8) : tree_end - std::size_t{layer - 1} * shape_.height;
    return {layer, bits_in(digest, tree_end - tree_bits, tree_bits - layer * shape_.height),
            static_cast<std::uint32_t>(bits_in(digest, leaf_end - shape_.height, shape_.height))};
}

Node SlhDsaHashes::root_of(unsigned layers, ByteView digest, ByteView signature) {
    Node node = fors_key(digest, signature.subspan(n));
    const ByteView hypertree = signature.last(shape_.layers * layer_size());
    for (unsigned layer = 0; layer < layers; layer++)
        node = xmss_root(leaf_in(layer, digest), node, hypertree.subspan(layer * layer_size(), layer_size()));
    return node;
}

Node SlhDsaHashes::chain(const Leaf& leaf, unsigned number, ByteView value, unsigned from, unsigned to) {
    Node node{};
    std::copy_n(value.begin(), n, node.begin());
    for (unsigned step = from; step < to; step++) node = hash(leaf, {CLHSM_WOTS_HASH, leaf.index, number, step}, node);
    return node;
}

Node SlhDsaHashes::xmss_root(const Leaf& leaf, const Node& message, ByteView signature) {
    const Digits digits = digits_of(message);
    Bytes ends;
    for (unsigned number = 0; number < digits.size(); number++)
        append(ends, chain(leaf, number, signature.subspan(number * n), digits[number], CLHSM_WOTS_LAST_STEP));
    const Node key = hash(leaf, {CLHSM_WOTS_PK, leaf.index, 0, 0}, ends);
    return climb(leaf, {CLHSM_XMSS_TREE, 0, 0, leaf.index}, key, signature.subspan(ends.size()));
}

SlhDsaHashes::Digits SlhDsaHashes::digits_of(const Node& message) {
    Digits digits{};
    unsigned checksum = 0;
    for (std::size_t i = 0; i < 2 * n; i++) {
        digits[i] = static_cast<unsigned>(bits_in(message, 4 * i, 4));
        checksum += CLHSM_WOTS_LAST_STEP - digits[i];
    }
    for (std::size_t i = digits.size(); i-- > 2 * n; checksum /= 16) digits[i] = checksum % 16;
    return digits;
}

// F, H and T_l, with the compressed address of section 11.2.
Node SlhDsaHashes::hash(const Leaf& leaf, const Address& address, ByteView first, ByteView second) {
    input_.resize(padded_seed_size + 22 + first.size() + second.size());
    auto next = input_.begin() + padded_seed_size;
    const auto put = [&](const auto& bytes) { next = std::copy(bytes.begin(), bytes.end(), next); };
    put(big_endian<1>(leaf.layer));
    put(big_endian<8>(leaf.tree));
    put(big_endian<1>(address[0]));
    for (const std::uint32_t word : std::span(address).subspan(1)) put(big_endian<4>(word));
    put(first);
    put(second);
    std::array<std::uint8_t, 32> whole{};
    sha256_.update(input_).finish(whole);
    Node node{};
    std::copy_n(whole.begin(), n, node.begin());
    return node;
}

Node SlhDsaHashes::climb(const Leaf& leaf, Address address, Node node, ByteView path) {
    auto& [type, key_pair, height, index] = address;
    for (; !path.empty(); path = path.subspan(n)) {
        const bool is_right = index % 2 == 1;
        height++;
        index /= 2;
        node = is_right ? hash(leaf, address, path.first(n), node) : hash(leaf, address, node, path.first(n));
    }
    return node;
}

// Algorithm 17.
Node SlhDsaHashes::fors_key(ByteView digest, ByteView signature) {
    const Leaf leaf = leaf_in(0, digest);
    const std::size_t height = shape_.fors_height;
    Bytes roots;
    for (std::size_t tree = 0; tree < shape_.fors_trees; tree++) {
        const ByteView own = signature.subspan(tree * (1 + height) * n, (1 + height) * n);
        const Address address{CLHSM_FORS_TREE, leaf.index, 0,
                              static_cast<std::uint32_t>(tree << height | bits_in(digest, tree * height, height))};
        append(roots, climb(leaf, address, hash(leaf, address, own.first(n)), own.subspan(n)));
    }
    return hash(leaf, {CLHSM_FORS_ROOTS, leaf.index, 0, 0}, roots);
}

} // namespace clhsm::host
