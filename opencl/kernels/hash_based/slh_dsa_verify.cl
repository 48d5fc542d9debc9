// slh_verify_internal (FIPS 205 algorithm 20) for SLH-DSA-SHA2-128s and 128f, after slh_dsa_message. The first input is
// the signature.
#include "hash/sha256.h"
#include "hash/slh_dsa_contract.h"
#include "lattice/tile.h"

#define READS_NO_SECRET 1

// One more chain follows the last. It never ends, so a lane that has finished idles there.
enum {
    SLH_DIGEST = 0,
    SLH_PAIR = 16,
    SLH_DIGITS = SLH_PAIR + 8,
    SLH_NODES = SLH_DIGITS + CLHSM_WOTS_CHAINS + 1, // the chains' values, or the roots of FORS
};
ASSERT_FITS(SLH_NODES + 4 * (CLHSM_WOTS_CHAINS + 1), CLHSM_SLH_DSA_ROWS);

typedef struct SlhDsaShape Shape;
TABLE Shape SHAPES[2] = CLHSM_SLH_DSA_SHAPES;

typedef struct {
    Word word[4];
} Node;

// Each of the last three is below 2^16 in these sets.
typedef struct {
    Word tree_high;
    Word tree_low;
    Word layer;
    Word type;
    Word key_pair;
    Word height; // or the chain
    Word index;  // or the step
} Address;

INLINE Node node_of(Sha256 digest) {
    Node node;
    EACH(k, 4) node.word[k] = digest.word[k];
    return node;
}

INLINE Node node_read(Bytes signature, uint number) {
    Node node;
    EACH(k, 4) node.word[k] = bytes_word(signature, 16 * number + 4 * k);
    return node;
}

INLINE void node_store(Rows rows, uint number, Node node) {
    EACH(k, 4) ROW(rows, 4 * number + k) = node.word[k];
}

// The first 20 bytes of the compressed address (section 11.2). Its other two put all that follows half a word off.
INLINE void address_put(Sha256Block *block, Address address) {
    block->word[0] = address.layer << 24 | address.tree_high >> 8;
    block->word[1] = address.tree_high << 24 | address.tree_low >> 8;
    block->word[2] = address.tree_low << 24 | address.type << 16;
    block->word[3] = address.key_pair << 16;
    block->word[4] = address.height << 16;
}

// F. `seeded` has taken PK.seed and its padding.
INLINE Node hash_node(Sha256 seeded, Address address, Node node) {
    Sha256Block block;
    address_put(&block, address);
    EACH(k, 5)
        block.word[5 + k] = (k == 0 ? address.index : node.word[(k + 3) % 4]) << 16 |
                            (k == 4 ? (Word)(0x8000u) : node.word[k % 4] >> 16);
    EACH(k, 5) block.word[10 + k] = (Word)(0u);
    block.word[15] = (Word)(8u * (64 + 22 + 16));
    return node_of(sha256_compress(seeded, block));
}

// H and T_l, of so many nodes.
SHARED Node hash_rows(Sha256 state, Address address, Rows input, uint nodes) {
    const uint size = 22 + 16 * nodes;
    const uint blocks = (size + 8) / 64 + 1;
    Word before = address.index;
    LOOP(index, blocks) {
        Sha256Block block;
        EACH(t, 16) {
            const uint at = 16 * index + t - 5;
            const Word word =
                (ROW(input, at < 4 * nodes ? at : 0) & (at < 4 * nodes ? ~0u : 0u)) | (at == 4 * nodes ? 1u << 31 : 0u);
            block.word[t] = before << 16 | word >> 16;
            if (index > 0 || t >= 5) before = word;
        }
        if (index == 0) address_put(&block, address);
        if (index + 1 == blocks) block.word[15] = (Word)(8 * (64 + size));
        state = sha256_compress(state, block);
    }
    return node_of(state);
}

// From the leaf at `address.index` to its tree's root, by the path that starts at the signature's node `first`.
INLINE Node climb(Sha256 seeded, Address address, Node node, Bytes signature, uint first, uint height, Rows tile) {
    const Rows pair = &ROW(tile, SLH_PAIR);
    LOOP(level, height) {
        const Node sibling = node_read(signature, first + level);
        EACH(k, 4) {
            const Word swap = (node.word[k] ^ sibling.word[k]) & (0u - (address.index & 1u));
            ROW(pair, k) = node.word[k] ^ swap;
            ROW(pair, 4 + k) = sibling.word[k] ^ swap;
        }
        address.height = (Word)(level + 1);
        address.index >>= 1;
        node = hash_rows(seeded, address, pair, 2);
    }
    return node;
}

// From 1 to 32 of them, as a big-endian number.
INLINE Word digest_bits(Rows tile, uint start, uint count) {
    const Long both =
        zero_extend(ROW(tile, SLH_DIGEST + start / 32)) << 32 | zero_extend(ROW(tile, SLH_DIGEST + start / 32 + 1));
    return low_word(both << (ulong)(start % 32) >> (ulong)(64 - count));
}

// Algorithm 17.
INLINE Node fors_key(Sha256 seeded, Address address, Bytes signature, Shape shape, Rows tile) {
    address.type = (Word)(CLHSM_FORS_TREE);
    address.height = (Word)(0u);
    LOOP(tree, shape.fors_trees) {
        const uint first = 1 + tree * (1 + shape.fors_height);
        address.index = (tree << shape.fors_height) + digest_bits(tile, tree * shape.fors_height, shape.fors_height);
        const Node leaf = hash_node(seeded, address, node_read(signature, first));
        node_store(&ROW(tile, SLH_NODES), tree,
                   climb(seeded, address, leaf, signature, first + 1, shape.fors_height, tile));
    }
    address.type = (Word)(CLHSM_FORS_ROOTS);
    address.index = (Word)(0u);
    return hash_rows(seeded, address, &ROW(tile, SLH_NODES), shape.fors_trees);
}

// Writes the step at which each chain starts, and gives the number of steps in them all.
INLINE Word wots_digits(Rows digits, Node message) {
    Word checksum = (Word)(0u);
    EACH(i, 32) {
        const Word digit = message.word[i / 8] >> (uint)(28 - 4 * (i % 8)) & 15u;
        ROW(digits, i) = digit;
        checksum += 15u - digit;
    }
    Word steps = checksum;
    EACH(i, 3) {
        const Word digit = checksum >> (uint)(8 - 4 * i) & 15u;
        ROW(digits, 32 + i) = digit;
        steps += 15u - digit;
    }
    ROW(digits, CLHSM_WOTS_CHAINS) = (Word)(CLHSM_WOTS_LAST_STEP + 1);
    return steps;
}

// Where each lane is among its chains.
typedef struct {
    WordLanes chain;
    WordLanes step;
    WordLanes value[4];
} Walk;

// At the first chain from that one on which has a step to take.
INLINE void walk_enter(Walk *walk, uint lane, uint chain, Rows tile) {
    while (LANE_OF(tile, SLH_DIGITS + chain, lane) == CLHSM_WOTS_LAST_STEP) chain++;
    LANE(walk->chain, lane) = chain;
    LANE(walk->step, lane) = LANE_OF(tile, SLH_DIGITS + chain, lane);
    EACH(k, 4) LANE(walk->value[k], lane) = LANE_OF(tile, SLH_NODES + 4 * chain + k, lane);
}

// Algorithm 8. Chains differ in length, so each lane goes on to its next without waiting for the others.
INLINE Node wots_key(Sha256 seeded, Address address, Node message, Bytes signature, uint first, Rows tile) {
    const Rows nodes = &ROW(tile, SLH_NODES);
    LOOP(chain, CLHSM_WOTS_CHAINS) node_store(nodes, chain, node_read(signature, first + chain));
    node_store(nodes, CLHSM_WOTS_CHAINS, message);
    const uint turns = greatest_lane(wots_digits(&ROW(tile, SLH_DIGITS), message));

    Walk walk;
    LOOP(lane, LANES) walk_enter(&walk, lane, 0, tile);
    address.type = (Word)(CLHSM_WOTS_HASH);
    LOOP(turn, turns) {
        address.height = walk.chain.all;
        address.index = walk.step.all;
        Node node;
        EACH(k, 4) node.word[k] = walk.value[k].all;
        node = hash_node(seeded, address, node);
        EACH(k, 4) walk.value[k].all = node.word[k];
        walk.step.all += 1u;
        LOOP(lane, LANES) {
            if (LANE(walk.step, lane) != CLHSM_WOTS_LAST_STEP) continue;
            EACH(k, 4) LANE_OF(nodes, 4 * LANE(walk.chain, lane) + k, lane) = LANE(walk.value[k], lane);
            walk_enter(&walk, lane, LANE(walk.chain, lane) + 1, tile);
        }
    }
    address.type = (Word)(CLHSM_WOTS_PK);
    address.height = address.index = (Word)(0u);
    return hash_rows(seeded, address, nodes, CLHSM_WOTS_CHAINS);
}

// The digest has FORS's message, the tree and the leaf, each in whole bytes.
INLINE Address lowest_leaf(Rows tile, Shape shape) {
    const uint tree_bits = (shape.layers - 1) * shape.height;
    const uint tree_end = 8 * ((shape.fors_trees * shape.fors_height + 7) / 8 + (tree_bits + 7) / 8);
    Address address;
    address.tree_high = digest_bits(tile, tree_end - tree_bits, tree_bits - 32);
    address.tree_low = digest_bits(tile, tree_end - 32, 32);
    address.key_pair = digest_bits(tile, tree_end + (shape.height + 7) / 8 * 8 - shape.height, shape.height);
    address.layer = address.type = address.height = address.index = (Word)(0u);
    return address;
}

STAGE(slh_dsa_verify) {
    const Shape shape = SHAPES[chunk.variant];
    const Rows tile = chunk_tile(chunk, CLHSM_SLH_DSA_ROWS);
    const Bytes signature = chunk_input(chunk, 0);
    Sha256Block block;
    EACH(t, 16) block.word[t] = (Word)(t < 4 ? chunk.key[t] : 0u);
    const Sha256 seeded = sha256_compress(sha256_start(), block);

    Address address = lowest_leaf(tile, shape);
    Node node = fors_key(seeded, address, signature, shape, tile);
    LOOP(layer, shape.layers) {
        const uint first = 1 + shape.fors_trees * (1 + shape.fors_height) + layer * (CLHSM_WOTS_CHAINS + shape.height);
        address.layer = (Word)(layer);
        node = wots_key(seeded, address, node, signature, first, tile);
        address.type = (Word)(CLHSM_XMSS_TREE);
        address.index = address.key_pair;
        address.key_pair = (Word)(0u);
        node = climb(seeded, address, node, signature, first + CLHSM_WOTS_CHAINS, shape.height, tile);

        address.key_pair = address.tree_low & ((1u << shape.height) - 1u);
        address.tree_low = address.tree_low >> shape.height | address.tree_high << (32 - shape.height);
        address.tree_high >>= shape.height;
    }
    Word difference = (Word)(0u);
    EACH(k, 4) difference |= node.word[k] ^ chunk.key[4 + k];
    chunk_begin(chunk);
    chunk_require(chunk, is_zero(difference), CLHSM_VERDICT_BAD_SIGNATURE);
    chunk_finish(chunk);
}
