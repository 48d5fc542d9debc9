// The little DER that lies around points, names and post-quantum keys. Anything more is OpenSSL's job.
#pragma once

#include "support/bytes.h"

#include <optional>

namespace clhsm::der {

enum Tag : std::uint8_t {
    integer = 0x02,
    bit_string = 0x03,
    octet_string = 0x04,
    object_identifier = 0x06,
    printable_string = 0x13,
    sequence = 0x30,
    set = 0x31,
    first_choice = 0x80, // [0] IMPLICIT
    first_list = 0xa0,   // the same, of a SEQUENCE or a SET
};

// For fewer than 65,536 bytes.
inline Bytes header(Tag tag, std::size_t size) {
    const auto low = static_cast<std::uint8_t>(size);
    if (size < 0x100) return size < 0x80 ? Bytes{tag, low} : Bytes{tag, 0x81, low};
    return {tag, 0x82, static_cast<std::uint8_t>(size >> 8), low};
}

template <class Container = Bytes>
Container wrap(Tag tag, std::initializer_list<ByteView> parts) {
    const auto contents = join<Container>(parts);
    return join<Container>({header(tag, contents.size()), contents});
}

// The contents, if `bytes` is just what `wrap` would make of them.
inline std::optional<ByteView> unwrap(Tag tag, ByteView bytes) {
    for (std::size_t size = 2; size <= 4 && size <= bytes.size() && bytes.size() - size <= UINT16_MAX; size++) {
        if (same_bytes(bytes.first(size), header(tag, bytes.size() - size))) return bytes.subspan(size);
    }
    return std::nullopt;
}

} // namespace clhsm::der
