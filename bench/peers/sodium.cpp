#include "bench/peers/sodium.h"

#include "bench/peers/loaded_library.h"

#include <array>

namespace clhsm::reference {
namespace {

struct Sodium {
    static void* load() {
        void* newer = dlopen("libsodium.so.26", RTLD_NOW);
        return newer != nullptr ? newer : dlopen("libsodium.so.23", RTLD_NOW);
    }

    using Agree = int(std::uint8_t*, const std::uint8_t*, const std::uint8_t*);
    using Hash = int(std::uint8_t*, const std::uint8_t*, unsigned long long);
    using Mac = int(std::uint8_t*, const std::uint8_t*, unsigned long long, const std::uint8_t*);

    LoadedLibrary library{load()};
    int (*start)() = library.find<int()>("sodium_init");
    Agree* agree = library.find<Agree>("crypto_scalarmult_curve25519");
    Hash* hash = library.find<Hash>("crypto_hash_sha256");
    Mac* mac = library.find<Mac>("crypto_auth_hmacsha256");
    bool is_ready = start != nullptr && agree != nullptr && hash != nullptr && mac != nullptr && start() >= 0;
};

const Sodium& sodium() {
    static const Sodium loaded;
    return loaded;
}

} // namespace

bool has_sodium() { return sodium().is_ready; }

bool sodium_accepts(ByteView private_key, ByteView scheme_output) {
    std::array<std::uint8_t, 68> kdf_input{}; // the secret, a counter and the ephemeral key
    if (sodium().agree(kdf_input.data(), private_key.data(), scheme_output.data()) != 0) return false;
    std::copy_n(scheme_output.begin(), 32, &kdf_input[36]);
    std::array<std::uint8_t, 32> key{};
    for (kdf_input[35] = 1; kdf_input[35] <= 2; kdf_input[35]++) // the second block is the MAC's key
        sodium().hash(key.data(), kdf_input.data(), kdf_input.size());
    std::array<std::uint8_t, 32> mac{};
    sodium().mac(mac.data(), &scheme_output[32], scheme_output.size() - 40, key.data());
    return same_bytes(ByteView(mac).first(8), scheme_output.last(8));
}

} // namespace clhsm::reference
