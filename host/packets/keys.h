#pragma once

#include "host/core/batch.h"
#include "host/packets/algorithms.h"
#include "support/striped.h"

#include <deque>
#include <functional>
#include <mutex>
#include <set>
#include <unordered_map>

namespace clhsm::host {

// A key, expanded for one algorithm. It never changes.
struct alignas(64) PacketKey {
    // The value has the algorithm's size.
    PacketKey(Algorithm algorithm, ByteView value);
    PacketKey(const PacketKey&) = delete;
    PacketKey& operator=(const PacketKey&) = delete;
    ~PacketKey() { wipe(this, sizeof *this); }

    // With AES-128's schedule, these fill three lines of the cache.
    std::uint64_t id = 0;
    std::uint32_t slot = 0; // in a device's table; a later key may get the same
    // The key itself, and for AES the other round keys after it.
    alignas(16) std::array<std::uint8_t, 240> schedule{};
    std::uint64_t serial = 0; // never used twice in one ring, and never 0
    alignas(16) std::array<std::uint8_t, 32> cmac_subkeys{};
    alignas(16) std::array<std::uint8_t, 480> for_kernel{};
};

// The keys of one algorithm, by ids that the caller chooses. Each is expanded once, goes to a device when that first
// needs it, and stays there until it is forgotten. Any number of threads may call it at once.
class KeyRing {
public:
    // Gives the value of a key that the ring lacks, or the reason that there is none. Any thread may call it.
    using Source = std::function<Status(std::uint64_t id, Secret& value)>;

    struct Place {
        std::uint32_t slot;
        std::uint64_t serial;
    };
    // Hears of keys that are no longer in use. An empty list means the ring's end. It must not throw, nor call the
    // ring.
    using Watcher = std::function<void(std::vector<Place>)>;

    // While one lives, keys that are found stay whole, even if they are forgotten. The ring must outlive it.
    class Hold {
    public:
        explicit Hold(KeyRing& ring);
        Hold(const Hold&) = delete;
        Hold& operator=(const Hold&) = delete;
        ~Hold();

    private:
        KeyRing& ring_;
        std::size_t stripe_ = this_threads_stripe();
        std::multiset<std::uint64_t>::iterator entry_;
    };

    explicit KeyRing(Algorithm algorithm, Source source = {});
    KeyRing(const KeyRing&) = delete;
    KeyRing& operator=(const KeyRing&) = delete;
    ~KeyRing();

    Algorithm algorithm() const { return algorithm_; }
    // Different for each ring of a process.
    std::uint64_t number() const { return number_; }

    // Replaces any key with that id. Throws InvalidKey if the size is wrong.
    void add(std::uint64_t id, ByteView value);
    // The key is wiped, on devices too, as soon as the batches that were under way have ended.
    void forget(std::uint64_t id);
    void forget_all();

    // These need a Hold. A packet may take the host 20 ns in all, so the usual case takes no lock.
    const PacketKey* find_recent(std::uint64_t id) {
        const PacketKey* key = recent(id).load(std::memory_order_acquire);
        return key != nullptr && key->id == id ? key : nullptr;
    }
    Status find(std::uint64_t id, const PacketKey*& key) {
        key = find_recent(id);
        return key != nullptr ? Status::ok : find_slowly(id, key);
    }

    // Thousands of keys do not stay in the cache, so a caller with many packets asks for all of theirs first.
    // It may say how many rounds of AES they have, to save a loop.
    template <std::size_t rounds = 0>
    void prefetch(std::uint64_t id) {
        const auto* key = reinterpret_cast<const char*>(recent(id).load(std::memory_order_relaxed));
        const std::size_t size = rounds != 0 ? offsetof(PacketKey, schedule) + 16 * (rounds + 1) : prefetched_bytes_;
        if (key == nullptr) return;
#pragma GCC unroll 5
        for (std::size_t at = 0; at < size; at += 64) __builtin_prefetch(key + at);
    }

    // The watcher stays for as long as `owner` lives.
    void watch(const std::shared_ptr<void>& owner, Watcher watcher);

private:
    struct Holds {
        std::mutex mutex;
        std::multiset<std::uint64_t> eras;
    };

    struct Retired {
        std::uint64_t era;
        std::unique_ptr<PacketKey> key;
    };

    static constexpr std::size_t recent_size = std::size_t{1} << 16;

    std::atomic<const PacketKey*>& recent(std::uint64_t id) { return recent_[id % recent_size]; }
    Status find_slowly(std::uint64_t id, const PacketKey*& key);
    // These need mutex_.
    const PacketKey* insert(std::uint64_t id, std::unique_ptr<PacketKey> key);
    void retire(std::uint64_t id);
    void wipe_retired() noexcept;
    void tell(const std::vector<Place>& gone);

    Algorithm algorithm_;
    Source source_;
    std::uint64_t number_;
    std::size_t prefetched_bytes_;
    std::vector<std::atomic<const PacketKey*>> recent_;
    Striped<Holds> holds_;
    std::atomic<std::uint64_t> era_{0}; // moves on whenever an id is forgotten, known here or not
    std::atomic<bool> has_retired_{false};

    std::mutex mutex_;
    std::unordered_map<std::uint64_t, std::unique_ptr<PacketKey>> keys_;
    std::deque<Retired> retired_;
    std::vector<std::uint32_t> free_slots_;
    std::uint32_t slots_ = 0;
    std::uint64_t serials_ = 0;
    std::vector<std::pair<std::weak_ptr<void>, Watcher>> watchers_;
};

} // namespace clhsm::host
