// Memory for keys: left out of core dumps and, as far as RLIMIT_MEMLOCK allows, out of swap. OpenSSL's secure heap
// would do this, but there is one for the whole process, which is the host's to set up.
#pragma once

#include "support/striped.h"

#include <sched.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <new>

namespace clhsm {

class SecretMemory {
public:
    static void* take(std::size_t size) {
        if (is_sanitized) return operator new(size);
        if (size > largest) return map(size);
        const std::size_t grade = grade_of(size);
        for (std::size_t turn = 0; turn < stripe_count; turn++) {
            Shelf& shelf = shelves().of(this_threads_stripe() + turn);
            std::atomic<Block*>& first = shelf.first[grade];
            if (first.load(std::memory_order_relaxed) == nullptr || !shelf.try_lock()) continue;
            Block* const block = first.load(std::memory_order_relaxed);
            if (block != nullptr) first.store(block->next, std::memory_order_relaxed);
            shelf.unlock();
            if (block != nullptr) return block;
        }
        const std::size_t block_size = smallest << grade;
        const std::size_t chunk_size = std::max(block_size, smallest_chunk);
        auto* const chunk = static_cast<std::byte*>(map(chunk_size));
        for (std::size_t at = block_size; at < chunk_size; at += block_size) give_back(chunk + at, block_size);
        return chunk;
    }

    // The caller has wiped it.
    static void give_back(void* memory, std::size_t size) noexcept {
        if (is_sanitized) return operator delete(memory);
        if (size > largest) return static_cast<void>(munmap(memory, size));
        for (std::size_t turn = 0;; turn++) {
            Shelf& shelf = shelves().of(this_threads_stripe() + turn);
            if (turn >= stripe_count) sched_yield();
            if (!shelf.try_lock()) continue;
            std::atomic<Block*>& first = shelf.first[grade_of(size)];
            first.store(new (memory) Block{first.load(std::memory_order_relaxed)}, std::memory_order_relaxed);
            return shelf.unlock();
        }
    }

    // A forked child inherits no locks on pages, so it starts with new ones.
    static void start_afresh() noexcept {
        for (Shelf& shelf : shelves()) {
            for (std::atomic<Block*>& first : shelf.first) first = nullptr;
            shelf.unlock();
        }
    }

private:
#ifdef CLHSM_CHECKING // where the sanitizer must know each block's bounds
    static constexpr bool is_sanitized = true;
#else
    static constexpr bool is_sanitized = false;
#endif
    static constexpr std::size_t smallest = 64;
    static constexpr std::size_t grades = 15;
    static constexpr std::size_t largest = smallest << (grades - 1);
    static constexpr std::size_t smallest_chunk = 16384;
    // Anything larger is data, and would use up the allowance that keys need.
    static constexpr std::size_t largest_locked = 131072;

    struct Block {
        Block* next;
    };

    // No one waits for a shelf, so one that was busy at a fork cannot hold the child up.
    struct Shelf {
        bool try_lock() { return !is_busy.exchange(true, std::memory_order_acquire); }
        void unlock() { is_busy.store(false, std::memory_order_release); }

        std::atomic<bool> is_busy;
        std::array<std::atomic<Block*>, grades> first;
    };

    static Striped<Shelf>& shelves() {
        static constinit Striped<Shelf> all;
        return all;
    }

    static std::size_t grade_of(std::size_t size) {
        return static_cast<std::size_t>(std::bit_width((std::max(size, smallest) - 1) / smallest));
    }

    static void* map(std::size_t size) {
        void* const pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (pages == MAP_FAILED) throw std::bad_alloc();
        madvise(pages, size, MADV_DONTDUMP);
        if (size <= largest_locked) mlock(pages, size);
        return pages;
    }
};

} // namespace clhsm
