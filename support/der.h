// The little DER that PKCS#11 asks for around points and names. Anything more is OpenSSL's job.
#pragma once

#include "support/bytes.h"

#include <optional>

namespace clhsm::der {

enum Tag : std::uint8_t {
    bit_string = 0x03,
    octet_string = 0x04,
    object_identifier = 0x06,
    printable_string = 0x13,
    sequence = 0x30,
};

// For fewer than 256 bytes.
inline Bytes wrap(Tag tag, std::initializer_list<ByteView> parts) {
    const Bytes contents = join(parts);
    const auto size = static_cast<std::uint8_t>(contents.size());
    return join({size < 0x80 ? Bytes{tag, size} : Bytes{tag, 0x81, size}, contents});
}

// The contents, if `bytes` is just what `wrap` would make of them.
inline std::optional<ByteView> unwrap(Tag tag, ByteView bytes) {
    const std::size_t header = bytes.size() < 0x82 ? 2 : 3;
    if (bytes.size() < header || bytes[0] != tag || bytes[header - 1] != bytes.size() - header) return std::nullopt;
    if (header == 3 && (bytes[1] != 0x81 || bytes[2] < 0x80)) return std::nullopt;
    return bytes.subspan(header);
}

} // namespace clhsm::der
