#pragma once

#include "support/bytes.h"

namespace clhsm {

// The short form of an uncompressed Weierstrass point (SEC 1 section 2.3.3). Any other point has no shorter form.
inline Bytes compress_point(ByteView point) {
    if (point.size() % 2 == 0 || point.front() != 4) return to_bytes(point);
    Bytes compressed = to_bytes(point.first(1 + point.size() / 2));
    compressed.at(0) = static_cast<std::uint8_t>(2 | (point.back() & 1));
    return compressed;
}

} // namespace clhsm
