// Copying to memory that is in no cache. An ordinary store would first fetch the line that it is about to replace.
#pragma once

#include "support/bytes.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace clhsm {

// The places do not overlap. Other threads may not see the bytes before `finish_copies`.
inline void copy_past_cache(ByteView from, std::uint8_t* to) {
    std::size_t done = 0;
#ifdef __SSE2__
    constexpr std::size_t line = 64;
    done = std::min(from.size(), -reinterpret_cast<std::uintptr_t>(to) % line);
    std::copy_n(from.data(), done, to);
    for (const std::size_t end = done + (from.size() - done) / line * line; done < end; done += sizeof(__m128i))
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
