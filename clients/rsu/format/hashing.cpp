#include "clients/rsu/format/hashing.h"

#include "support/text.h"

#include <openssl/sha.h>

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
    std::memcpy(&id, hash.last(sizeof id).data(), sizeof id);
    return be64toh(id);
}

Bytes bytes_of_id(Id id) { return Writer().number(id, sizeof id).bytes; }

std::string hex_of(Id id) { return to_hex(bytes_of_id(id)); }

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

ShortBytes hash_of_canonical(std::size_t size, ByteView part, const Edits& edits) {
    return edits.empty() ? hash_of(size, part) : hash_of(size, canonical(part, edits));
}

ShortBytes hash_of_certificate(const Certificate& certificate, const Edits& edits) {
    return hash_of_canonical(size_on(certificate.curve), certificate.whole, edits);
}

Id id_of_certificate(const Certificate& certificate, const Edits& edits) {
    return id_of(hash_of_certificate(certificate, edits).view());
}

ShortBytes signed_digest(const ShortBytes& data_hash, const ShortBytes& signer_hash) {
    return hash_of(signer_hash.size, join({data_hash.view(), signer_hash.view()}));
}

ShortBytes signed_digest(ByteView data, const Edits& edits, const ShortBytes& signer_hash) {
    return signed_digest(hash_of_canonical(signer_hash.size, data, edits), signer_hash);
}

} // namespace clhsm::rsu
