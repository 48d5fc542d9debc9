#include "clients/rsu/hashing.h"

#include <stdexcept>

namespace clhsm::rsu {

void require_openssl(bool has_worked) {
    if (!has_worked) throw std::runtime_error("OpenSSL lacks an algorithm that IEEE 1609.2 needs, or memory");
}

ShortBytes ShortBytes::of(std::initializer_list<ByteView> parts) {
    ShortBytes joined;
    for (const ByteView part : parts) {
        if (part.size() > joined.bytes.size() - joined.size) throw std::length_error("a key or hash is too long");
        std::copy(part.begin(), part.end(), joined.bytes.begin() + joined.size);
        joined.size = static_cast<std::uint8_t>(joined.size + part.size());
    }
    return joined;
}

Id id_of(ByteView hash) {
    Id id = 0;
    for (const std::uint8_t next : hash.last(sizeof id)) id = id << 8 | next;
    return id;
}

ShortBytes Hasher::hash(std::size_t size, ByteView data) {
    auto& context = contexts_[size == 32 ? 0 : 1];
    // Naming the algorithm again would fetch it again.
    const EVP_MD* first_time = context ? nullptr : size == 32 ? EVP_sha256() : EVP_sha384();
    if (!context) context.reset(EVP_MD_CTX_new());
    ShortBytes digest{.size = static_cast<std::uint8_t>(size)};
    require_openssl(context && EVP_DigestInit_ex2(context.get(), first_time, nullptr) == 1 &&
                    EVP_DigestUpdate(context.get(), data.data(), data.size()) == 1 &&
                    EVP_DigestFinal_ex(context.get(), digest.bytes.data(), nullptr) == 1);
    return digest;
}

ShortBytes Hasher::signed_digest(ByteView data, const Edits& edits, const ShortBytes& signer_hash) {
    const std::size_t size = signer_hash.size;
    std::array<std::uint8_t, 2 * sizeof signer_hash.bytes> both{};
    std::ranges::copy(hash_canonical(size, data, edits).bytes, both.begin());
    std::ranges::copy(signer_hash.bytes, both.begin() + size);
    return hash(size, ByteView(both).first(2 * size));
}

} // namespace clhsm::rsu
