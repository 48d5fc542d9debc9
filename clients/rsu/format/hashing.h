#pragma once

#include "clients/rsu/format/structures.h"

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
Bytes bytes_of_id(Id id);
std::string hex_of(Id id);

// SHA-256 or SHA-384, by the size wanted.
ShortBytes hash_of(std::size_t size, ByteView data);
ShortBytes hash_of_certificate(const Certificate& certificate, const Edits& edits);
Id id_of_certificate(const Certificate& certificate, const Edits& edits);
ShortBytes hash_of_canonical(std::size_t size, ByteView part, const Edits& edits);
// What a signature covers (section 5.3.1): H(H(data) || H(the signer's certificate)).
ShortBytes signed_digest(const ShortBytes& data_hash, const ShortBytes& signer_hash);
ShortBytes signed_digest(ByteView data, const Edits& edits, const ShortBytes& signer_hash);

void require_openssl(bool has_worked);

} // namespace clhsm::rsu
