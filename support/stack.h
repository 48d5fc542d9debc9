#pragma once

#include <pthread.h>

#include <cstdint>
#include <utility>

namespace clhsm {

// Whether so many bytes are left below the caller's frame. False on a coroutine's stack, whose size cannot be learned.
inline bool stack_has_room(std::size_t size) {
    static thread_local const auto bounds = [] {
        void* lowest = nullptr;
        std::size_t whole = 0;
        if (pthread_attr_t attributes; pthread_getattr_np(pthread_self(), &attributes) == 0) {
            pthread_attr_getstack(&attributes, &lowest, &whole);
            pthread_attr_destroy(&attributes);
        }
        return std::pair(reinterpret_cast<std::uintptr_t>(lowest), whole);
    }();
    const std::uintptr_t left = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - bounds.first;
    return left >= size && left < bounds.second;
}

} // namespace clhsm
