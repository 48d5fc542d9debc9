// A number's lowest bytes, the most significant first.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace clhsm {

template <std::size_t size>
constexpr std::array<std::uint8_t, size> big_endian(std::uint64_t number) {
    std::array<std::uint8_t, size> bytes{};
    for (std::size_t i = 0; i < size; i++) bytes[size - 1 - i] = static_cast<std::uint8_t>(number >> 8 * i);
    return bytes;
}

} // namespace clhsm
