// Verify (Falcon's specification, version 1.2, algorithm 16) for Falcon-512. The inputs are the signature and the
// message.
#include "hash/joined.h"
#include "hash/keccak.h"
#include "lattice/falcon_contract.h"

#define RING_Q ((uint)CLHSM_FALCON_Q)
#define RING_LAYERS 8
#include "lattice/ring.h"

#define READS_NO_SECRET 1

enum {
    FALCON_S2 = 0,
    FALCON_C = CLHSM_FALCON_N, // and what its last block has too many
};
ASSERT_FITS(FALCON_C + CLHSM_FALCON_N + 2 * SHAKE256_RATE, CLHSM_FALCON_ROWS);

// At least 25 bits from that one on, with zeros past the end.
INLINE uint bits_from(Bytes signature, uint lane, uint bit) {
    return lane_padded_word(signature, lane, bit / 8, 0) << bit % 8;
}

// Of sixteen bits. The exponent of a float counts them, in every lane at once.
INLINE Word leading_zeros(Word a) {
    const Single value = CONVERT(REINTERPRET(a << 1 | 1u, int, SignedWord), float, Single);
    return 127u + 16u - (REINTERPRET(value, uint, Word) >> 23);
}

// Decompress (algorithm 18). It gives 1 if the signature ends with its last coefficient, or is padded with zeros.
INLINE Word decompress(Rows s2, Word *norm, Bytes signature) {
    WordLanes position = {(Word)(8u * (1 + CLHSM_FALCON_NONCE_SIZE))};
    Word faults = bytes_word(signature, 0) >> 24 ^ (uint)CLHSM_FALCON_HEADER;
    LOOP(i, CLHSM_FALCON_N) {
        WordLanes bits;
        EACH(lane, LANES) LANE(bits, lane) = bits_from(signature, lane, LANE(position, lane));
        const Word sign = bits.all >> 31;
        const Word high = leading_zeros(bits.all >> 8 & 0xffffu);
        const Word magnitude = (high & 15u) << 7 | (bits.all >> 24 & 127u);
        faults |= high >> 4 | (sign & is_zero(magnitude));
        position.all += 9u + high;
        *norm += magnitude * magnitude;
        ROW(s2, i) = (magnitude ^ (0u - sign)) + sign;
    }
    WordLanes rest = {(Word)(0u)};
    LOOP(lane, LANES) {
        ROLLED for (uint bit = LANE(position, lane); bit < 8 * LANE(signature.size, lane); bit += 25) {
            LANE(rest, lane) |= bits_from(signature, lane, bit);
        }
    }
    const Word size = signature.size.all;
    return is_zero(faults | rest.all) &
           (is_equal(size, (position.all + 7u) >> 3) | is_equal(size, (Word)(CLHSM_FALCON_PADDED_SIZE)));
}

// Up to the last block's permutation. Lanes with shorter messages start later, so that all end together.
INLINE void absorb(Keccak *state, Bytes nonce, Bytes message) {
    const uint block_size = 4 * SHAKE256_RATE;
    const Word own_blocks = (nonce.size.all + message.size.all) / block_size + 1u;
    EACH(i, 25) state->at[i] = (Long)(0ul);
    ROLLED for (uint left = greatest_lane(own_blocks); left > 0; left--) {
        const WordLanes index = {own_blocks - left}; // which wraps around until its lane starts
        WordLanes words[SHAKE256_RATE];
        LOOP(lane, LANES) {
            const Joined joined = joined_in_lane(nonce, message, lane);
            LOOP(i, SHAKE256_RATE)
            LANE(words[i], lane) = joined_word(joined, LANE(index, lane) * block_size + 4 * i, SHAKE_END);
        }
        EACH(i, 25) state->at[i] &= sign_extend(is_zero(index.all) - 1u);
        EACH(i, SHAKE256_RATE) keccak_add(state, i, words[i].all);
        if (left > 1) keccak_permute(state);
    }
    keccak_add(state, SHAKE256_RATE - 1, (Word)(1u << 31));
}

// HashToPoint (algorithm 3), but for the reduction modulo q. A sample that is passed over is overwritten by the next.
INLINE void hash_to_point(Rows c, Bytes nonce, Bytes message) {
    Keccak state;
    absorb(&state, nonce, message);
    WordLanes count = {(Word)(0u)};
    ROLLED while (any_lane(count.all - (uint)CLHSM_FALCON_N)) {
        keccak_permute(&state);
        WordLanes words[SHAKE256_RATE];
        EACH(i, SHAKE256_RATE) {
            const Word word = keccak_word(&state, i);
            words[i].all = (word & 0x00ff00ffu) << 8 | (word >> 8 & 0x00ff00ffu);
        }
        LOOP(lane, LANES) {
            uint taken = LANE(count, lane);
            EACH(i, 2 * SHAKE256_RATE) {
                const uint sample = LANE(words[i / 2], lane) >> 16 * (i % 2) & 0xffff;
                LANE_OF(c, taken, lane) = sample;
                taken += sample < 5 * RING_Q ? 1 : 0;
            }
            LANE(count, lane) = taken < CLHSM_FALCON_N ? taken : CLHSM_FALCON_N;
        }
    }
}

// The residue of the least magnitude.
INLINE Word centred(Word a, Factors factors) {
    return ring_residue(ring_times(a + RING_Q / 2, factors, 0)) - RING_Q / 2;
}

// Leaves s2 * h in its two halves, one layer short of the whole inverse transform.
INLINE void multiply(Rows s2, Factors h, Factors factors) {
    LOOP(part, 16) {
        Sixteen low = poly_load(s2, part);
        Sixteen high = poly_load(s2, 16 + part);
        EACH(i, 16) {
            Word product = ring_times(high.at[i], factors, CLHSM_FALCON_FIRST_ROOT);
            product -= sign_mask(RING_Q / 2 - product) & RING_Q;
            high.at[i] = low.at[i] - product;
            low.at[i] += product;
        }
        poly_store(s2, part, low);
        poly_store(s2, 16 + part, high);
    }
    LOOP(side, 2) {
        const Rows poly = poly_at(s2, side);
        const Factors own = factors + (ulong)(2 * CLHSM_FALCON_HALF_FACTORS * side);
        ring_transform(poly, own);
        LOOP(part, 16) {
            Sixteen a = poly_load(poly, part);
            EACH(i, 16) a.at[i] = ring_times(a.at[i], h, 256 * side + 16 * part + i);
            ring_start_inverse(poly, part, a, own);
        }
        ring_finish_inverse(poly, own);
    }
}

STAGE(falcon_verify) {
    const Rows tile = chunk_tile(chunk, CLHSM_FALCON_ROWS);
    const Rows s2 = &ROW(tile, FALCON_S2);
    const Rows c = &ROW(tile, FALCON_C);
    const Bytes signature = chunk_input(chunk, 0);
    Word norm = (Word)(0u); // s2's is below 2^31
    const Word is_sound = decompress(s2, &norm, signature);
    hash_to_point(c, bytes_slice(signature, (Word)(1u), (Word)(CLHSM_FALCON_NONCE_SIZE)), chunk_input(chunk, 1));
    multiply(s2, chunk.key, chunk.table);

    // One part adds less than 2^31, so the top bit shows before the sum can wrap around.
    Word excess = (Word)(0u);
    LOOP(part, 16) {
        EACH(i, 16) {
            const uint at = 16 * part + i;
            const Word a = ROW(s2, at);
            const Word b = ROW(s2, 256 + at);
            // The root's square is -1, so its inverse is its negative.
            const Word low = centred(ROW(c, at) - a - b, chunk.table);
            const Word high =
                centred(ROW(c, 256 + at) - ring_times(b - a, chunk.table, CLHSM_FALCON_FIRST_ROOT), chunk.table);
            norm += low * low + high * high;
        }
        excess |= ((uint)CLHSM_FALCON_BOUND - norm) | norm;
    }
    chunk_begin(chunk);
    chunk_require(chunk, is_sound & ~excess >> 31, CLHSM_VERDICT_BAD_SIGNATURE);
    chunk_finish(chunk);
}
