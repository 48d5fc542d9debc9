// Tables for the P-256 keys that keep coming back, as a vehicle's does ten times a second.
#pragma once

#include "host/threads/clock.h"
#include "support/bytes.h"

#include <list>
#include <mutex>
#include <unordered_map>

namespace clhsm::host {

// Any number of threads may call it at once.
class KeyTables {
public:
    using Table = std::shared_ptr<const Bytes>;

    // A table costs as much as it saves on this many signatures. Making it only then at worst doubles a key's cost.
    static constexpr unsigned signatures_before_table = 24;

    explicit KeyTables(std::size_t capacity);

    // One for each key, and null where there is none.
    std::vector<Table> find(std::span<const ByteView> keys);
    // Notes keys that have each verified a signature with no table. Returns up to `most` that now deserve one.
    std::vector<ByteView> note_successes(std::span<const ByteView> keys, std::size_t most);
    void add(ByteView key, Bytes table);

private:
    struct Entry {
        Bytes key;
        Table table;
        Clock::time_point used;
    };
    // Keys that fall on one tally count each other down, so keys that come once cannot add up.
    struct Tally {
        std::uint32_t owner = 0;
        std::uint32_t count = 0;
    };

    std::uint64_t hash_of(ByteView key) const;
    bool has_room(Clock::time_point now) const;

    std::size_t capacity_;
    std::array<std::uint64_t, 2> seed_{};
    std::mutex mutex_;
    std::list<Entry> entries_; // the one used last comes first
    std::unordered_map<std::uint64_t, std::list<Entry>::iterator> by_hash_;
    std::vector<Tally> tallies_;
};

} // namespace clhsm::host
