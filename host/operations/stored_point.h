#pragma once

#include "host/crypto/curves.h"

namespace clhsm::host {

// A point of P-256 as the kernels' tables hold it: x and y, big-endian, each times 2^255 modulo p.
std::array<std::uint8_t, 2 * scalar_size> stored_form(const EC_POINT* point, BN_CTX* numbers);

} // namespace clhsm::host
