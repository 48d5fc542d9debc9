#pragma once

#include "clients/rsu/structures.h"
#include "support/handles.h"

#include <openssl/evp.h>

#include <array>

namespace clhsm::rsu {

// A hash or a compressed key, in place.
struct ShortBytes {
    std::array<std::uint8_t, 49> bytes{};
    std::uint8_t size = 0;

    static ShortBytes of(std::initializer_list<ByteView> parts);
    static ShortBytes of(const Point& key) { return of({{&key.form, 1}, key.x}); }
    ByteView view() const { return ByteView(bytes).first(size); }
    bool operator==(const ShortBytes&) const = default;
};

// The last eight bytes.
Id id_of(ByteView hash);

// SHA-256 or SHA-384, by the size wanted, on one thread.
class Hasher {
public:
    ShortBytes hash(std::size_t size, ByteView data);
    ShortBytes hash_canonical(std::size_t size, ByteView part, const Edits& edits) {
        return edits.empty() ? hash(size, part) : hash(size, canonical(part, edits));
    }
    ShortBytes hash_certificate(const Certificate& certificate, const Edits& edits) {
        return hash_canonical(size_on(certificate.curve), certificate.whole, edits);
    }
    // What a signature covers (section 5.3.1): H(H(data) || H(the signer's certificate)).
    ShortBytes signed_digest(ByteView data, const Edits& edits, const ShortBytes& signer_hash);

private:
    std::array<Handle<EVP_MD_CTX, EVP_MD_CTX_free>, 2> contexts_;
};

void require_openssl(bool has_worked);

} // namespace clhsm::rsu
