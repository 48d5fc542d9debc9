#pragma once

#include "support/bytes.h"

namespace clhsm {

// The short form of an uncompressed P-256 point (SEC 1 section 2.3.3). Any other point has no shorter form.
inline Bytes compress_point(ByteView point) {
    if (point.size() != 65) return to_bytes(point);
    Bytes compressed = to_bytes(point.first(33));
    compressed.at(0) = static_cast<std::uint8_t>(2 | (point.back() & 1));
    return compressed;
}

} // namespace clhsm
