// One answer for each packet algorithm that was worked out elsewhere.
#include "host/packets/published.h"

#include "support/text.h"

namespace clhsm::host {
namespace {

constexpr std::string_view simon_key = "0001020308090a0b1011121318191a1b";

// The example that all six share, as intel-ipsec-mb's known answers have it.
PublishedExample of_256_bit_set(std::string_view output, std::uint8_t mac_size) {
    return {join({Bytes{1}, Bytes(31)}),
            {.count = 0x80000001, .bearer = 14, .mac_size = mac_size, .extra_iv = {0x11, 0x12, 0x13, 0x14, 0x15, 0x16}},
            hex("0102030405060708090a0b0c0d0e0f101112"),
            hex(output)};
}

} // namespace

PublishedExample published_example(Algorithm algorithm) {
    switch (algorithm) {
    case Algorithm::nea1: // TS 35.217
        return {hex("5acb1d644c0d51204ea5f1451010d852"),
                {.count = 0xfa556b26, .bits = 120, .bearer = 3, .direction = 1},
                hex("ad9c441f890b38c457a49d421407e8"),
                hex("ba0f31300334c56b52a7497cbac046")};
    case Algorithm::nea2: // TS 33.401 annex C.1
        return {hex("d3c5d592327fb11c4035c6680af8c6d1"),
                {.count = 0x398a59b4, .bits = 253, .bearer = 21, .direction = 1},
                hex("981ba6824c1bfb1ab485472029b71d808ce33e2cc3c0b5fc1f3de8a6dc66b1f0"),
                hex("e9fed8a63d155304d71df20bf3e82214b20ed7dad2f233dc3c22d7bdeeed8e78")};
    case Algorithm::nea3: // TS 35.223
        return {hex("173d14ba5003731d7a60049470f00a29"),
                {.count = 0x66035492, .bits = 193, .bearer = 15, .direction = 0},
                hex("6cf65340735552ab0c9752fa6f9025fe0bd675d9005875b200"),
                hex("a6c85fc66afb8533aafc2518dfe784940ee1e4b030238cc800")};
    case Algorithm::nia1: // TS 33.401 annex C.4
        return {hex("7e5e94431e11d73828d739cc6ced4573"),
                {.count = 0x36af6144, .bits = 254, .bearer = 24, .direction = 1},
                hex("b3d3c9170a4e1632f60f861013d22d84b726b6a278d802d1eeaf1321ba5929dc"),
                hex("e3259f6f")};
    case Algorithm::nia2: // TS 33.401 annex C.2
        return {hex("7e5e94431e11d73828d739cc6ced4573"),
                {.count = 0x36af6144, .bits = 254, .bearer = 24, .direction = 1},
                hex("b3d3c9170a4e1632f60f861013d22d84b726b6a278d802d1eeaf1321ba5929dc"),
                hex("1f60b01d")};
    case Algorithm::nia3: // TS 35.223
        return {hex("47054125561eb2dda94059da05097850"),
                {.count = 0x561eb2dd, .bits = 90, .bearer = 20, .direction = 0},
                hex("000000000000000000000000"),
                hex("6719a088")};
    case Algorithm::nea4: return of_256_bit_set("04cfb98de69dd9156503e6b2901f2c01a66d", 0);
    case Algorithm::nea5: return of_256_bit_set("c97b0d60904a00f7cd9711c0141d75f94673", 0);
    case Algorithm::nea6: return of_256_bit_set("d9fba3d0a1115bbff09cce2d9aed36e658b6", 0);
    case Algorithm::nia4: return of_256_bit_set("bd58ee933bc2", 6);
    case Algorithm::nia5: return of_256_bit_set("c162ae8998b6", 6);
    case Algorithm::nia6: return of_256_bit_set("961976e0cfc7", 6);
    case Algorithm::kuznyechik: // RFC 7801's key, and the keystream that gostcrypto gives
        return {hex("8899aabbccddeeff0011223344556677fedcba98765432100123456789abcdef"),
                {.count = 0x12345678, .bearer = 21, .direction = 1},
                Bytes(32),
                hex("902203f7d29e9e00f2ae0f4567452aca975195458e7130a29d7e876bc471a287")};
    case Algorithm::simon_ctr: // the designers' key, and the keystream that simonspeckciphers gives
        return {hex(simon_key),
                {.count = 0x12345678, .bearer = 21, .direction = 1},
                Bytes(24),
                hex("79277e14d73d647ab667b7c6847b4219743dbb41493ba967")};
    case Algorithm::simon_encrypt: return {hex(simon_key), {}, hex("756e64206c696b65"), hex("7aa0dfb920fcc844")};
    case Algorithm::simon_decrypt: return {hex(simon_key), {}, hex("7aa0dfb920fcc844"), hex("756e64206c696b65")};
    default: throw std::invalid_argument("a null algorithm has no example");
    }
}

} // namespace clhsm::host
