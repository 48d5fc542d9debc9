// Copying to memory that is in no cache. An ordinary store would first fetch the line that it is about to replace.
#pragma once

#include "support/bytes.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace clhsm {

constexpr std::size_t cache_line = 64;

// The whole lines of a place that go past the cache. A few of them would gain less than they cost.
inline ByteSpan streamed_part(ByteSpan to) {
#ifdef __SSE2__
    const std::size_t head = -reinterpret_cast<std::uintptr_t>(to.data()) % cache_line;
    if (to.size() >= 8 * cache_line) return to.subspan(head, (to.size() - head) / cache_line * cache_line);
#endif
    return to.last(0);
}

// Fetches the rest. A line that is streamed to must not be in the cache, or it has to be thrown out first.
// GCC drops a call to a function that only prefetches.
[[gnu::always_inline]] inline void prefetch_for_copy(ByteSpan to) {
    const ByteSpan streamed = streamed_part(to);
    for (const std::uint8_t* at = to.data(); at < streamed.data(); at += cache_line) __builtin_prefetch(at, 0, 2);
    if (!to.empty() && (streamed.empty() || &streamed.back() != &to.back())) __builtin_prefetch(&to.back(), 0, 2);
}

// The places do not overlap. Other threads may not see the bytes before `finish_copies`.
inline void copy_past_cache(ByteView from, std::uint8_t* to) {
    const ByteSpan streamed = streamed_part({to, from.size()});
    auto done = static_cast<std::size_t>(streamed.data() - to);
    std::copy_n(from.data(), done, to);
#ifdef __SSE2__
    for (const std::size_t end = done + streamed.size(); done < end; done += sizeof(__m128i))
        _mm_stream_si128(reinterpret_cast<__m128i*>(to + done),
                         _mm_loadu_si128(reinterpret_cast<const __m128i*>(from.data() + done)));
#endif
    std::copy_n(from.data() + done, from.size() - done, to + done);
}

inline void finish_copies() {
#ifdef __SSE2__
    _mm_sfence();
#endif
}

} // namespace clhsm
