#include "clients/rsu/format/hashing.h"

#include <openssl/sha.h>

#include <stdexcept>

namespace clhsm::rsu {
namespace {

ShortBytes hash_of_canonical(std::size_t size, ByteView part, const Edits& edits) {
    return edits.empty() ? hash_of(size, part) : hash_of(size, canonical(part, edits));
}

} // namespace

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

Bytes bytes_of_id(Id id) { return Writer().number(id, sizeof id).bytes; }

// Through EVP, each hash costs an allocation and a search for engines, which is more than a short message itself does.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
ShortBytes hash_of(std::size_t size, ByteView data) {
    ShortBytes digest{.size = static_cast<std::uint8_t>(size)};
    if (size == SHA256_DIGEST_LENGTH) {
        SHA256_CTX state; // NOLINT(cppcoreguidelines-pro-type-member-init): the next call does
        require_openssl(SHA256_Init(&state) == 1 && SHA256_Update(&state, data.data(), data.size()) == 1 &&
                        SHA256_Final(digest.bytes.data(), &state) == 1);
    } else {
        require_openssl(SHA384(data.data(), data.size(), digest.bytes.data()) != nullptr);
    }
    return digest;
}
#pragma GCC diagnostic pop

ShortBytes hash_of_certificate(const Certificate& certificate, const Edits& edits) {
    return hash_of_canonical(size_on(certificate.curve), certificate.whole, edits);
}

ShortBytes signed_digest(ByteView data, const Edits& edits, const ShortBytes& signer_hash) {
    const std::size_t size = signer_hash.size;
    std::array<std::uint8_t, 2 * sizeof signer_hash.bytes> both{};
    std::ranges::copy(hash_of_canonical(size, data, edits).bytes, both.begin());
    std::ranges::copy(signer_hash.bytes, both.begin() + size);
    return hash_of(size, ByteView(both).first(2 * size));
}

} // namespace clhsm::rsu
