#include "bench/peers/liboqs.h"

#include "bench/peers/loaded_library.h"

namespace clhsm::reference {

Verifier liboqs_verifier(const std::string& scheme, ByteView public_key) {
    using Verify = int(const std::uint8_t*, std::size_t, const std::uint8_t*, std::size_t, const std::uint8_t*);
    static const LoadedLibrary oqs{dlopen("liboqs.so", RTLD_NOW)};
    Verify* verify = oqs.find<Verify>(("OQS_SIG_" + scheme + "_verify").c_str());
    if (verify == nullptr) return {};
    oqs.find<void()>("OQS_init")();
    return [verify, key = to_bytes(public_key)](ByteView message, ByteView signature) {
        return verify(message.data(), message.size(), signature.data(), signature.size(), key.data()) == 0;
    };
}

} // namespace clhsm::reference
