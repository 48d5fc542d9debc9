// The modes and MACs around the plain ciphers.
#include "reference/packets.h"

#include <utility>

namespace clhsm::plain {
namespace {

bool is_of_256_bit_set(CK_MECHANISM_TYPE mechanism) {
    return (mechanism >= CKM_CLHSM_NEA4 && mechanism <= CKM_CLHSM_NEA6) ||
           (mechanism >= CKM_CLHSM_NIA4 && mechanism <= CKM_CLHSM_NIA6);
}

std::size_t mac_size(const CLHSM_PACKET& packet) { return packet.macBytes != 0 ? packet.macBytes : 4; }

// Up to 64 bits from a position, with zeros past the end.
std::uint64_t bits_at(ByteView bytes, std::size_t position, std::size_t count) {
    std::uint64_t value = 0;
    for (std::size_t bit = position; bit < position + count; bit++)
        value = value << 1 | (bit / 8 < bytes.size() ? bytes[bit / 8] >> (7 - bit % 8) & 1U : 0);
    return value;
}

Bytes four_bytes(std::uint64_t word) {
    return to_bytes(bytes_of_value(__builtin_bswap32(static_cast<std::uint32_t>(word))));
}

void keep_bits(Bytes& bytes, std::size_t bits) {
    bytes.resize((bits + 7) / 8);
    if (bits % 8 != 0) bytes.back() &= static_cast<std::uint8_t>(0xff << (8 - bits % 8));
}

Bytes counters(Block block, std::size_t block_size, std::size_t size) {
    Bytes all;
    while (all.size() < size) {
        append(all, ByteView(block).first(block_size));
        for (std::size_t at = block_size - 1; ++block.at(at) == 0;) at--;
    }
    return all;
}

Bytes keystream(CK_MECHANISM_TYPE mechanism, ByteView key, const Block& iv, std::size_t size) {
    switch (mechanism) {
    case CKM_CLHSM_NEA0: return Bytes(size);
    case CKM_CLHSM_NEA1: return snow3g(key, iv, size);
    case CKM_CLHSM_NEA4: return snow5g(key, iv, size);
    case CKM_CLHSM_NEA3:
    case CKM_CLHSM_NEA6: return zuc(key, iv, size);
    case CKM_CLHSM_KUZNYECHIK_CTR: return kuznyechik(key, counters(iv, 16, size));
    case CKM_CLHSM_SIMON_CTR: return simon(key, counters(iv, 8, size));
    default: return aes(key, counters(iv, 16, size));
    }
}

Bytes nia1(ByteView key, const Block& iv, ByteView message, std::size_t bits) {
    const auto multiply = [](std::uint64_t v, std::uint64_t p) {
        std::uint64_t result = 0;
        for (; p != 0; p >>= 1, v = v << 1 ^ (v >> 63) * 0x1b) result ^= (p & 1) * v;
        return result;
    };
    const Bytes z = snow3g(key, iv, 20);
    const std::uint64_t p = bits_at(z, 0, 64);
    std::uint64_t eval = 0;
    for (std::size_t at = 0; at < bits; at += 64) eval = multiply(eval ^ bits_at(message, at, 64), p);
    return four_bytes(multiply(eval ^ bits, bits_at(z, 64, 64)) >> 32 ^ bits_at(z, 128, 32));
}

Bytes nia2(ByteView key, const Block& iv, ByteView message, std::size_t bits) {
    Bytes all = join({ByteView(iv).first(8), message});
    bits += 64;
    all.resize((bits + 127) / 128 * 16);
    Bytes subkey = aes(key, Bytes(16));
    for (int doublings = bits % 128 == 0 ? 1 : 2; doublings > 0; doublings--) {
        const Bytes before = subkey;
        for (std::size_t i = 0; i < 16; i++) subkey[i] = static_cast<std::uint8_t>(bits_at(before, 8 * i + 1, 8));
        if (before[0] >= 0x80) subkey[15] ^= 0x87;
    }
    if (bits % 128 != 0) all[bits / 8] |= static_cast<std::uint8_t>(0x80 >> bits % 8);
    for (std::size_t i = 0; i < 16; i++) all[all.size() - 16 + i] ^= subkey[i];
    Bytes chain(16);
    for (std::size_t i = 0; i < all.size(); i++) {
        chain[i % 16] ^= all[i];
        if (i % 16 == 15) chain = aes(key, chain);
    }
    chain.resize(4);
    return chain;
}

Bytes nia3(ByteView key, const Block& iv, ByteView message, std::size_t bits) {
    const std::size_t words = (bits + 31) / 32 + 2;
    const Bytes z = zuc(key, iv, 4 * words);
    std::uint64_t window = bits_at(z, 0, 32);
    std::uint64_t t = 0;
    for (std::size_t i = 0; i < bits; i++, window = window << 1 | bits_at(z, i + 31, 1))
        t ^= bits_at(message, i, 1) * window;
    return four_bytes(t ^ window ^ bits_at(z, 32 * (words - 1), 32));
}

using Element = std::array<std::uint64_t, 2>;

Element plus(Element a, ByteView bytes) {
    for (std::size_t i = 0; i < std::min<std::size_t>(bytes.size(), 16); i++)
        a[i / 8] ^= std::uint64_t{bytes[i]} << 8 * (i % 8);
    return a;
}

// RFC 8452's dot: each step adds a multiple of b and divides by x.
Element dot(const Element& a, const Element& b) {
    Element sum{};
    for (std::size_t bit = 0; bit < 128; bit++) {
        if ((a[bit / 64] >> bit % 64 & 1) != 0) sum = {sum[0] ^ b[0], sum[1] ^ b[1]};
        sum = {sum[0] >> 1 | sum[1] << 63, sum[1] >> 1 ^ (sum[0] & 1) * 0xe100000000000000};
    }
    return sum;
}

Bytes mac5g(CK_MECHANISM_TYPE mechanism, ByteView key, Block iv, ByteView message, std::size_t bits) {
    if (mechanism == CKM_CLHSM_NIA5) iv[0] |= 1;
    const Bytes made = keystream(mechanism - CKM_CLHSM_NIA0 + CKM_CLHSM_NEA0, key, iv, 48);
    const ByteView hqp = made;
    Element sum{};
    for (std::size_t at = 0; at < message.size(); at += 16) sum = dot(plus(sum, message.subspan(at)), plus({}, hqp));
    sum[1] ^= bits;
    return to_bytes(bytes_of_value(plus(dot(sum, plus({}, hqp.subspan(16))), hqp.subspan(32))));
}

Bytes mac_of(CK_MECHANISM_TYPE mechanism, ByteView key, const Block& iv, ByteView message, std::size_t bits) {
    switch (mechanism) {
    case CKM_CLHSM_NIA0: return {};
    case CKM_CLHSM_NIA1: return nia1(key, iv, message, bits);
    case CKM_CLHSM_NIA2: return nia2(key, iv, message, bits);
    case CKM_CLHSM_NIA3: return nia3(key, iv, message, bits);
    default: return mac5g(mechanism, key, iv, message, bits);
    }
}

} // namespace

std::size_t key_size(CK_MECHANISM_TYPE mechanism) {
    return is_of_256_bit_set(mechanism) || mechanism == CKM_CLHSM_KUZNYECHIK_CTR ? 32 : 16;
}

Block iv_for(CK_MECHANISM_TYPE mechanism, const CLHSM_PACKET& packet) {
    Block iv{};
    const Bytes count = four_bytes(packet.count);
    if (is_of_256_bit_set(mechanism)) {
        iv[0] = static_cast<std::uint8_t>(is_mac(mechanism) ? mac_size(packet) << 3 : 0);
        iv[1] = static_cast<std::uint8_t>(packet.bearer << 1 | packet.direction);
        std::copy(count.begin(), count.end(), std::copy_n(packet.extraIv, 6, &iv[2]));
        return iv;
    }
    const bool has_direction_apart = mechanism == CKM_CLHSM_NIA1 || mechanism == CKM_CLHSM_NIA3;
    std::copy(count.begin(), count.end(), iv.begin());
    iv[4] = static_cast<std::uint8_t>(packet.bearer << 3 | (has_direction_apart ? 0 : packet.direction << 2));
    if (has_direction_apart || mechanism == CKM_CLHSM_NEA1 || mechanism == CKM_CLHSM_NEA3)
        std::copy_n(iv.begin(), 8, &iv[8]);
    if (has_direction_apart && packet.direction == 1) {
        iv[8] ^= 0x80;
        iv[14] ^= 0x80;
    }
    return iv;
}

Bytes apply(CK_MECHANISM_TYPE mechanism, ByteView key, const CLHSM_PACKET& packet, ByteView data) {
    const std::size_t bits = packet.bits != 0 ? packet.bits : 8 * data.size();
    Bytes text = to_bytes(data);
    keep_bits(text, bits);
    if (is_mac(mechanism)) {
        Bytes mac = mac_of(mechanism, key, iv_for(mechanism, packet), text, bits);
        mac.resize(mac_size(packet));
        return mac;
    }
    const ByteSpan body = ByteSpan(text).subspan(packet.headerBytes);
    if (mechanism == CKM_CLHSM_SIMON_ECB) return join({data.first(packet.headerBytes), simon(key, body)});
    const Bytes stream = keystream(mechanism, key, iv_for(mechanism, packet), body.size());
    for (std::size_t i = 0; i < body.size(); i++) body[i] ^= stream[i];
    keep_bits(text, bits);
    return text;
}

Bytes protect(CK_MECHANISM_TYPE cipher, ByteView cipher_key, CK_MECHANISM_TYPE integrity, ByteView integrity_key,
              CLHSM_PACKET packet, ByteView data) {
    if (packet.bits != 0) data = data.first(std::exchange(packet.bits, 0) / 8);
    return apply(cipher, cipher_key, packet, join({data, apply(integrity, integrity_key, packet, data)}));
}

} // namespace clhsm::plain
