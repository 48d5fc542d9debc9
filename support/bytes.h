#pragma once

#include "support/secret_memory.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace clhsm {

using ByteView = std::span<const std::uint8_t>;
using ByteSpan = std::span<std::uint8_t>;
using Bytes = std::vector<std::uint8_t>;

inline void wipe(void* memory, std::size_t size) {
    if (size > 0) explicit_bzero(memory, size);
}

template <class T>
struct WipingAllocator {
    using value_type = T;

    WipingAllocator() = default;
    template <class U>
    explicit WipingAllocator(const WipingAllocator<U>& /*other*/) {}

    T* allocate(std::size_t count) { return static_cast<T*>(SecretMemory::take(count * sizeof(T))); }
    void deallocate(T* memory, std::size_t count) {
        wipe(memory, count * sizeof(T));
        SecretMemory::give_back(memory, count * sizeof(T));
    }
    bool operator==(const WipingAllocator&) const = default;
};

// Bytes that stay out of core dumps and swap, and are wiped whenever their memory is given back, also when the vector
// grows.
using Secret = std::vector<std::uint8_t, WipingAllocator<std::uint8_t>>;

inline Bytes to_bytes(ByteView view) { return {view.begin(), view.end()}; }
inline Secret to_secret(ByteView view) {
    Secret copy(view.size());
    std::copy(view.begin(), view.end(), copy.begin()); // a range constructor would go byte by byte with this allocator
    return copy;
}

inline ByteView bytes_of(std::string_view text) {
    return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}
inline std::string_view text_of(ByteView bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

template <class T>
ByteView bytes_of_value(const T& value) {
    return {reinterpret_cast<const std::uint8_t*>(&value), sizeof value};
}

// Not constant time.
inline bool same_bytes(ByteView a, ByteView b) { return std::equal(a.begin(), a.end(), b.begin(), b.end()); }

template <class Container>
void append(Container& target, ByteView more) {
    const std::size_t end = target.size();
    target.resize(end + more.size());
    std::copy(more.begin(), more.end(), target.begin() + static_cast<std::ptrdiff_t>(end));
}

template <class Container = Bytes>
Container join(std::initializer_list<ByteView> parts) {
    std::size_t size = 0;
    for (const ByteView part : parts) size += part.size();
    Container joined(size);
    auto end = joined.begin();
    for (const ByteView part : parts) end = std::copy(part.begin(), part.end(), end);
    return joined;
}

} // namespace clhsm
