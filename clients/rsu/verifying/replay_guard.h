// Tells a valid message from a repeat of one, in bounded memory.
//
// Each signer has a history for each service. What is dropped from one raises its floor, and a message that was made
// at or before the floor is refused. So a lack of memory can refuse a message that comes late, but admits no repeat.
#pragma once

#include "clients/rsu/trust/signer.h"

#include <array>

namespace clhsm::rsu {

// A message whose signature is right. No other may be shown to the guard, so that forgeries take no room.
struct Sighting {
    Id signer;
    std::uint64_t fingerprint; // from the hash of its data, which no other form of the signature changes
    Time made;                 // or `now`, if it is undated
    Time now;
    Time max_age;
    std::uint32_t psid;
    bool is_dated;
};

class ReplayGuard {
public:
    enum class Finding { fresh, repeat, below_floor };

    // Threads may work on different shards at once.
    static constexpr std::size_t shard_count = 128;

    // It takes up to 1.5 KiB for each of so many signers.
    explicit ReplayGuard(std::size_t signers);

    std::uint8_t shard_of(Id signer) const { return static_cast<std::uint8_t>(hash_(signer) % shard_count); }
    // Remembers it if it is fresh.
    Finding admit(const Sighting& sighting);
    // The same for each in turn. It is several times as fast, since it fetches their memory ahead.
    void admit(std::span<const Sighting* const> sightings, std::span<Finding> findings);
    // How many messages its tables have room for.
    std::size_t slots() const;

private:
    struct Slot {
        std::uint64_t fingerprint = 0; // odd, unless the slot is empty
        Time made = 0;
    };
    struct alignas(64) History {
        Id signer = 0;
        std::uint32_t psid = 0;
        std::uint32_t used = 0;
        std::vector<Slot> table; // open addressing; empty where there is no history
        Time floor = 0;          // the earliest generation time that is admitted
        Time latest = 0;
        Time max_age = 0;
    };
    struct alignas(64) Shard {
        std::vector<History> histories = std::vector<History>(2); // open addressing
        std::size_t used = 0;
        std::uint64_t hand = 0; // where the search for histories to drop goes on, as a fraction
        Time floor = 0;         // for a new history, which may be one that was dropped while still in use
    };

    // Where the search for a key starts, in a table of that size.
    std::size_t home_of(std::uint64_t key, std::size_t size) const { return (key * hash_.factor >> 32) * size >> 32; }
    // These two give its own place, or else the empty one where it would go.
    History& place_for(Shard& shard, Id signer, std::uint32_t psid) const;
    Slot& slot_for(History& history, std::uint64_t fingerprint) const;
    History& history_for(const Sighting& sighting);
    void drop_histories(Shard& shard, Time now, bool needs_one);
    void drop(Shard& shard, std::size_t place);
    void rebuild(History& history, Time now);

    IdHash hash_;
    std::size_t most_histories_; // in a shard
    std::size_t budget_;         // of slots, beyond the smallest table of each history
    std::atomic<std::size_t> spent_{0};
    std::array<Shard, shard_count> shards_;
};

} // namespace clhsm::rsu
