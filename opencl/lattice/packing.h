// Polynomials in rows, sixteen coefficients at a time, and as strings of fields of one width (ByteEncode in FIPS 203,
// SimpleBitPack in FIPS 204). Constant time.
#ifndef CLHSM_PQ_PACKING_H
#define CLHSM_PQ_PACKING_H

#include "lattice/tile.h"

typedef struct {
    Word at[16];
} Sixteen;

// The polynomial so many places on.
INLINE Rows poly_at(Rows first, uint index) { return &ROW(first, 256 * index); }

INLINE Sixteen poly_load(Rows poly, uint part) {
    Sixteen r;
    EACH(i, 16) r.at[i] = ROW(&ROW(poly, 16 * part), i);
    return r;
}

INLINE void poly_store(Rows poly, uint part, Sixteen a) {
    EACH(i, 16) ROW(&ROW(poly, 16 * part), i) = a.at[i];
}

// The fields from 16 * part on, of 1 to 31 bits each.
INLINE Sixteen unpack(Rows string, uint part, uint width) {
    Sixteen r;
    EACH(i, 16) {
        const uint bit = (16 * part + i) * width;
        const Word high = ROW(string, (bit + width - 1) / 32) << 1;
        r.at[i] = (ROW(string, bit / 32) >> bit % 32 | high << (31 - bit % 32)) & ((1u << width) - 1u);
    }
    return r;
}

// A whole polynomial always ends with a whole row.
typedef struct {
    Rows next;
    Word pending;
    uint bits;
} Packer;

INLINE Packer packer_at(Rows string) {
    const Packer packer = {string, (Word)(0u), 0};
    return packer;
}

// Each value is below 2^width.
INLINE void pack(Packer *packer, Sixteen values, uint width) {
    EACH(i, 16) {
        packer->pending |= values.at[i] << packer->bits;
        *packer->next = packer->pending;
        const bool is_full = packer->bits + width >= 32;
        packer->pending = is_full ? values.at[i] >> (32 - packer->bits) % 32 : packer->pending;
        packer->next += is_full ? ROW_STEP : 0;
        packer->bits = (packer->bits + width) % 32;
    }
}

#endif
