#include "reference/packets.h"
#include "support/handles.h"
#include "support/text.h"

#include <openssl/evp.h>

#include <bit>
#include <stdexcept>

namespace clhsm::plain {
namespace {

using Word = std::uint32_t;
using Box = std::array<std::uint8_t, 256>;

unsigned product(unsigned a, unsigned b, unsigned modulus) {
    unsigned sum = 0;
    for (; b != 0; b >>= 1, a = a << 1 ^ (a >> 7) * modulus) sum ^= (b & 1) * a;
    return sum;
}

unsigned power(unsigned base, unsigned exponent, unsigned modulus) {
    unsigned result = 1;
    while (exponent-- > 0) result = product(result, base, modulus);
    return result;
}

template <class Entry = std::uint8_t, class Function>
std::array<Entry, 256> tabulated(const Function& function) {
    std::array<Entry, 256> table{};
    for (unsigned x = 0; x < 256; x++) table[x] = static_cast<Entry>(function(x));
    return table;
}

std::uint8_t byte_of(std::uint64_t word, std::size_t from_low_end) {
    return static_cast<std::uint8_t>(word >> 8 * from_low_end);
}
Word big_endian(const std::uint8_t* bytes) {
    return Word{bytes[0]} << 24 | Word{bytes[1]} << 16 | Word{bytes[2]} << 8 | bytes[3];
}

template <class Next>
Bytes big_endian_words(std::size_t size, const Next& next) {
    Bytes bytes;
    while (bytes.size() < size) {
        const Word word = next();
        bytes.insert(bytes.end(), {byte_of(word, 3), byte_of(word, 2), byte_of(word, 1), byte_of(word, 0)});
    }
    bytes.resize(size);
    return bytes;
}

template <class Cells, class Cell>
void shift_in(Cells& cells, Cell cell) {
    std::shift_left(cells.begin(), cells.end(), 1);
    cells.back() = static_cast<typename Cells::value_type>(cell);
}

const Box& rijndael_box() {
    static const Box box = tabulated([](unsigned x) {
        const auto b = static_cast<std::uint8_t>(power(x, 254, 0x11b));
        return b ^ std::rotl(b, 1) ^ std::rotl(b, 2) ^ std::rotl(b, 3) ^ std::rotl(b, 4) ^ 0x63;
    });
    return box;
}

// An S-box and MixColumn, with the first row in the lowest byte.
Word mixed_column(Word column, const Box& box, unsigned modulus) {
    Word result = 0;
    for (std::size_t row = 0; row < 4; row++) {
        const Word once = box[byte_of(column, row)];
        const Word twice = once << 1 ^ (once >> 7) * modulus;
        result ^= std::rotl(twice | once << 8 | once << 16 | (once ^ twice) << 24, static_cast<int>(8 * row));
    }
    return result;
}

Block aes_round(const Block& in) {
    Block out{};
    for (std::size_t column = 0; column < 4; column++) {
        Word shifted = 0;
        for (std::size_t row = 0; row < 4; row++) shifted |= Word{in[(4 * (column + row) + row) % 16]} << 8 * row;
        const Word mixed = mixed_column(shifted, rijndael_box(), 0x11b);
        for (std::size_t row = 0; row < 4; row++) out[4 * column + row] = byte_of(mixed, row);
    }
    return out;
}

std::array<Word, 256> alpha_table(std::array<unsigned, 4> exponents) {
    return tabulated<Word>([&](unsigned c) {
        Word word = 0;
        for (const unsigned exponent : exponents) word = word << 8 | product(c, power(2, exponent, 0x1a9), 0x1a9);
        return word;
    });
}

Word zuc_boxes(Word x) {
    static const Box s0 = tabulated([](unsigned byte) {
        constexpr std::array<unsigned, 16> p1{9, 15, 0, 14, 15, 15, 2, 10, 0, 4, 0, 12, 7, 5, 3, 9};
        constexpr std::array<unsigned, 16> p2{8, 13, 6, 5, 7, 0, 12, 4, 11, 1, 14, 10, 15, 3, 9, 2};
        constexpr std::array<unsigned, 16> p3{2, 6, 10, 6, 0, 13, 10, 15, 3, 3, 13, 5, 0, 9, 12, 13};
        const unsigned t = byte >> 4 ^ p1[byte & 15];
        const unsigned low = (byte & 15) ^ p2[t];
        return std::rotl(static_cast<std::uint8_t>((t ^ p3[low]) << 4 | low), 5);
    });
    static const Box s1 = tabulated([](unsigned byte) {
        unsigned result = 0;
        for (const unsigned row : {0x79U, 0xbcU, 0xd6U, 0xe3U, 0x7eU, 0xb7U, 0xdbU, 0xedU})
            result = result << 1 | (std::popcount(row & power(byte, 254, 0x18b)) % 2 == 0 ? 0 : 1);
        return result ^ 0x55;
    });
    return Word{s0[byte_of(x, 3)]} << 24 | Word{s1[byte_of(x, 2)]} << 16 | Word{s0[byte_of(x, 1)]} << 8 |
           s1[byte_of(x, 0)];
}

std::array<Word, 16> zuc_cells(ByteView key, const Block& iv) {
    constexpr std::array<Word, 16> d128{0x44d7, 0x26bc, 0x626b, 0x135e, 0x5789, 0x35e2, 0x7135, 0x09af,
                                        0x4d78, 0x2f13, 0x6bc4, 0x1af1, 0x5e26, 0x3c4d, 0x789a, 0x47ac};
    constexpr std::array<Word, 16> d256{100, 67, 123, 42, 17, 5, 81, 66, 26, 49, 24, 102, 20, 46, 1, 92};
    std::array<Word, 16> s{};
    for (std::size_t i = 0; i < 16; i++) {
        s[i] = Word{key[i]} << 23;
        if (key.size() == 16) {
            s[i] |= d128[i] << 8 | iv[i];
        } else {
            const std::uint8_t* rest = i < 7 ? &key[16 + i] : i == 15 ? &key[23] : &iv[i - 7];
            s[i] |= d256[i] << 16 | Word{rest[0]} << 8 | rest[8];
        }
    }
    return s;
}

Block sum_of(Block a, const Block& b) {
    for (std::size_t i = 0; i < a.size(); i++) a[i] ^= b[i];
    return a;
}

Block kuznyechik_linear(Block a) {
    constexpr std::array<unsigned, 16> factors{148, 32, 133, 16, 194, 192, 1, 251, 1, 192, 194, 16, 133, 32, 148, 1};
    for (int step = 0; step < 16; step++) {
        unsigned l = 0;
        for (std::size_t i = 0; i < 16; i++) l ^= product(a[i], factors[i], 0x1c3);
        std::shift_right(a.begin(), a.end(), 1);
        a[0] = static_cast<std::uint8_t>(l);
    }
    return a;
}

Block kuznyechik_lsx(const Block& key, const Block& a) {
    static const auto tables = [] {
        const Bytes pi =
            hex("fceedd11cf6e3116fbc4fada23c5044de977f0db932e99ba1736f1bb14cd5fc1"
                "f918655ae25cef21811c3c428b018e4f058402aee36a8fa0060bed987fd4d31f"
                "eb342c51eac848abf22a68a2fd3aceccb5700e56080c7612bf7213479cb75d87"
                "15a19629107b9ac7f391786f9d9eb2b13275193dff358a7e6d54c680c3bd0d57"
                "dff524a93ea843c9d779d6f67c22b903e00fecde7a94b0bcdce828504e330a4a"
                "a79760731e0062441ab83882649f2641ad454692275e552f8ca3a57d69d5953b"
                "0758b34086ac1df730376be488d9e789e11b83494c3ff8fe8d53aa90cad88561"
                "207167a42d2b095bcb9b25d0bee56c5259a674d2e6f4b4c0d166afc2394b63b6");
        std::vector<std::array<Block, 256>> made(16);
        for (std::size_t i = 0; i < std::size_t{16} * 256; i++) {
            Block alone{};
            alone[i / 256] = pi[i % 256];
            made[i / 256][i % 256] = kuznyechik_linear(alone);
        }
        return made;
    }();
    Block result{};
    for (std::size_t i = 0; i < 16; i++) result = sum_of(result, tables[i][a[i] ^ key[i]]);
    return result;
}

Block block_at(ByteView bytes, std::size_t at) {
    Block block{};
    std::copy_n(&bytes[at], block.size(), block.begin());
    return block;
}

} // namespace

Bytes snow3g(ByteView key, const Block& iv, std::size_t size) {
    static const auto times_alpha = alpha_table({23, 245, 48, 239});
    static const auto over_alpha = alpha_table({16, 39, 6, 64});
    static const Box sq = tabulated([](unsigned x) {
        unsigned sum = 0x25;
        for (const unsigned exponent : {1U, 9U, 13U, 15U, 33U, 41U, 45U, 47U, 49U}) sum ^= power(x, exponent, 0x169);
        return sum;
    });
    std::array<Word, 16> s{};
    for (std::size_t i = 0; i < 16; i++) s[i] = big_endian(&key[12 - 4 * (i % 4)]) ^ (i / 4 % 2 == 0 ? UINT32_MAX : 0);
    std::size_t at = 0;
    for (const std::size_t cell : {9U, 10U, 12U, 15U}) s[cell] ^= big_endian(&iv[4 * at++]);
    std::array<Word, 3> r{};
    const auto clock = [&](bool is_starting) {
        const Word f = (s[15] + r[0]) ^ r[1];
        const Word z = f ^ s[0];
        r = {r[1] + (r[2] ^ s[5]), mixed_column(r[0], rijndael_box(), 0x11b), mixed_column(r[1], sq, 0x169)};
        shift_in(s, s[0] << 8 ^ times_alpha[s[0] >> 24] ^ s[2] ^ s[11] >> 8 ^ over_alpha[s[11] & 255] ^
                        (is_starting ? f : 0));
        return z;
    };
    for (int i = 0; i < 33; i++) clock(i < 32);
    return big_endian_words(size, [&] { return clock(false); });
}

Bytes zuc(ByteView key, const Block& iv, std::size_t size) {
    constexpr std::uint64_t prime = 0x7fffffff;
    std::array<Word, 16> s = zuc_cells(key, iv);
    Word r1 = 0;
    Word r2 = 0;
    const auto clock = [&](bool is_starting) {
        const auto low_high = [&](std::size_t a, std::size_t b) { return s[a] << 16 | s[b] >> 15; };
        const auto times = [&](std::size_t cell, int exponent) { return std::uint64_t{s[cell]} << exponent; };
        const Word w = ((s[15] >> 15 << 16 | (s[14] & 0xffff)) ^ r1) + r2;
        const Word z = w ^ low_high(2, 0);
        const Word w1 = r1 + low_high(11, 9);
        const Word w2 = r2 ^ low_high(7, 5);
        const Word u = w1 << 16 | w2 >> 16;
        const Word v = w2 << 16 | w1 >> 16;
        r1 = zuc_boxes(u ^ std::rotl(u, 2) ^ std::rotl(u, 10) ^ std::rotl(u, 18) ^ std::rotl(u, 24));
        r2 = zuc_boxes(v ^ std::rotl(v, 8) ^ std::rotl(v, 14) ^ std::rotl(v, 22) ^ std::rotl(v, 30));
        const std::uint64_t next = (times(15, 15) + times(13, 17) + times(10, 21) + times(4, 20) + times(0, 8) + s[0] +
                                    (is_starting ? w >> 1 : 0)) %
                                   prime;
        shift_in(s, next != 0 ? next : prime);
        return z;
    };
    for (int left = key.size() == 16 ? 32 : 48; left >= 0; left--) clock(left > 0);
    return big_endian_words(size, [&] { return clock(false); });
}

Bytes snow5g(ByteView key, const Block& iv, std::size_t size) {
    using Cells = std::array<std::uint16_t, 16>;
    using Half = std::array<std::uint16_t, 8>;
    const auto upper = [](const Cells& cells) { return block_at(bytes_of_value(cells), 16); };
    const auto plus = [](const Block& x, const Block& y) {
        Half sum = std::bit_cast<Half>(x);
        for (std::size_t i = 0; i < 8; i++) sum[i] = static_cast<std::uint16_t>(sum[i] + std::bit_cast<Half>(y)[i]);
        return std::bit_cast<Block>(sum);
    };
    auto a = std::bit_cast<Cells>(std::array{iv, block_at(key, 0)});
    auto b = std::bit_cast<Cells>(std::array{Block{}, block_at(key, 16)});
    std::array<Block, 3> r{};
    Bytes stream;
    for (std::size_t t = 1; stream.size() < size; t++) {
        const Block z = sum_of(plus(upper(b), r[0]), r[1]);
        const Block unpermuted = plus(sum_of(upper(a), r[2]), r[1]);
        r = {Block{}, aes_round(r[0]), aes_round(r[1])};
        for (std::size_t i = 0; i < 16; i++) r[0][i] = unpermuted[i % 4 * 4 + i / 4];
        for (int i = 0; i < 8; i++) {
            const int next_a = a[0] << 1 ^ (a[0] >> 15) * 0x4a6d ^ a[7] ^ b[0];
            shift_in(b, b[0] << 1 ^ (b[0] >> 15) * 0xcc87 ^ b[8] ^ a[0]);
            shift_in(a, next_a);
        }
        if (t > 16) append(stream, z);
        for (std::size_t i = 0; t <= 16 && i < 8; i++) a[8 + i] ^= std::bit_cast<Half>(z)[i];
        if (t == 15 || t == 16) r[0] = sum_of(r[0], block_at(key, 16 * (t - 15)));
    }
    stream.resize(size);
    return stream;
}

Bytes aes(ByteView key, ByteView blocks) {
    const Handle<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> context(EVP_CIPHER_CTX_new());
    Bytes output(blocks.size());
    int size = 0;
    if (EVP_EncryptInit(context.get(), key.size() == 16 ? EVP_aes_128_ecb() : EVP_aes_256_ecb(), key.data(), nullptr) !=
            1 ||
        EVP_EncryptUpdate(context.get(), output.data(), &size, blocks.data(), static_cast<int>(blocks.size())) != 1)
        throw std::runtime_error("OpenSSL's AES failed");
    return output;
}

Bytes kuznyechik(ByteView key, ByteView blocks) {
    static const std::vector<Block> round_constants = [] {
        std::vector<Block> made(32);
        for (std::size_t i = 0; i < made.size(); i++) {
            made[i].back() = static_cast<std::uint8_t>(i + 1);
            made[i] = kuznyechik_linear(made[i]);
        }
        return made;
    }();
    std::array pair{block_at(key, 0), block_at(key, 16)};
    std::vector<Block> keys(pair.begin(), pair.end());
    for (std::size_t i = 0; i < 32; i++) {
        pair = {sum_of(kuznyechik_lsx(round_constants[i], pair[0]), pair[1]), pair[0]};
        if (i % 8 == 7) keys.insert(keys.end(), pair.begin(), pair.end());
    }
    Bytes output;
    for (std::size_t at = 0; at < blocks.size(); at += 16) {
        Block a = block_at(blocks, at);
        for (std::size_t round = 0; round < 9; round++) a = kuznyechik_lsx(keys[round], a);
        append(output, sum_of(a, keys[9]));
    }
    return output;
}

Bytes simon(ByteView key, ByteView blocks) {
    constexpr std::string_view z3 = "1101101110101100011001011110000001001000";
    std::array<Word, 44> k{};
    std::memcpy(k.data(), key.data(), 16);
    for (std::size_t i = 4; i < k.size(); i++) {
        const Word t = std::rotr(k[i - 1], 3) ^ k[i - 3];
        k[i] = ~k[i - 4] ^ t ^ std::rotr(t, 1) ^ 3 ^ (z3[i - 4] == '1' ? 1 : 0);
    }
    Bytes output;
    for (std::size_t at = 0; at < blocks.size(); at += 8) {
        std::array<Word, 2> yx{};
        std::memcpy(yx.data(), &blocks[at], sizeof yx);
        for (const Word round_key : k)
            yx = {yx[1], yx[0] ^ (std::rotl(yx[1], 1) & std::rotl(yx[1], 8)) ^ std::rotl(yx[1], 2) ^ round_key};
        append(output, bytes_of_value(yx));
    }
    return output;
}

} // namespace clhsm::plain
