#include "host/lattice/falcon_key.h"

#include "host/error.h"

namespace clhsm::host {
namespace {

constexpr std::uint8_t key_header = 0x09;
constexpr unsigned coefficient_bits = 14;

} // namespace

FalconPolynomial decode_falcon_key(ByteView value) {
    if (value.front() != key_header) throw InvalidKey("a Falcon-512 public key starts with the byte 09");
    FalconPolynomial h{};
    std::uint32_t pending = 0;
    unsigned bits = 0;
    std::size_t next = 1;
    for (int& coefficient : h) {
        for (; bits < coefficient_bits; bits += 8) pending = pending << 8 | value[next++];
        bits -= coefficient_bits;
        coefficient = static_cast<int>(pending >> bits & ((1U << coefficient_bits) - 1));
        if (coefficient >= CLHSM_FALCON_Q) throw InvalidKey("the key is damaged: a coefficient is out of range");
    }
    return h;
}

Bytes encode_falcon_key(const FalconPolynomial& h) {
    Bytes value{key_header};
    std::uint32_t pending = 0;
    unsigned bits = 0;
    for (const int coefficient : h) {
        pending = pending << coefficient_bits | static_cast<std::uint32_t>(coefficient);
        for (bits += coefficient_bits; bits >= 8; bits -= 8)
            value.push_back(static_cast<std::uint8_t>(pending >> (bits - 8)));
    }
    return value;
}

} // namespace clhsm::host
