// The authentication functions f1 to f5* of TS 33.102, in their three standard sets.
#pragma once

#include "host/crypto/blocks.h"

#include <array>

namespace clhsm::host {

constexpr std::size_t rand_size = 16;
constexpr std::size_t sqn_size = 6;
constexpr std::size_t amf_size = 2;

// One subscriber and challenge at a time.
class AkaFunctions {
public:
    virtual ~AkaFunctions() = default;

    // `operator_key` is OP or TOP or, if `is_derived`, OPc or TOPc.
    virtual void start(ByteView key, ByteView operator_key, bool is_derived, ByteView rand) = 0;
    // f1, or f1* for a resynchronisation. The size of `mac` is part of TUAK's input.
    virtual void mac(ByteView sqn_and_amf, bool resynchronises, ByteSpan mac) = 0;
    // f2 to f5.
    virtual void session(ByteSpan res, ByteSpan ck, ByteSpan ik, ByteSpan ak) = 0;
    // f5*, or f5** where that was asked for, which alone takes MAC-S.
    virtual void resynchronisation_mask(ByteView mac, ByteSpan ak) = 0;
};

// TS 35.206. c1 to c5, and then r1 to r5.
constexpr std::size_t milenage_constants_size = 5 * aes_block_size + 5;
Secret standard_milenage_constants();
std::unique_ptr<AkaFunctions> make_milenage(ByteView constants);

// TS 35.231.
std::unique_ptr<AkaFunctions> make_tuak(std::size_t iterations);

// TS 35.235. c0 to c7.
constexpr std::size_t milenage_256_constants_size = 8 * aes_block_size;
Secret standard_milenage_256_constants();
std::unique_ptr<AkaFunctions> make_milenage_256(ByteView constants, bool masks_by_mac);

} // namespace clhsm::host
