#include "host/backends/key_tables.h"

#include "host/crypto/library.h"

namespace clhsm::host {
namespace {

// With more live keys than tables, replacing one that is in use would only pay for tables over and over.
constexpr Seconds idle_before_replacing(1);

} // namespace

KeyTables::KeyTables(std::size_t capacity) : capacity_(capacity) {}

// Senders choose their keys, and must not be able to choose their places.
std::uint64_t KeyTables::hash_of(ByteView key) const {
    std::array<std::uint64_t, 2> words{};
    std::memcpy(words.data(), key.data(), sizeof words);
    __extension__ const auto product = static_cast<unsigned __int128>(words[0] ^ seed_[0]) * (words[1] ^ seed_[1]);
    return static_cast<std::uint64_t>(product >> 64) ^ static_cast<std::uint64_t>(product);
}

bool KeyTables::has_room(Clock::time_point now) const {
    return entries_.size() < capacity_ || now - entries_.back().used > idle_before_replacing;
}

std::vector<KeyTables::Table> KeyTables::find(std::span<const ByteView> keys) {
    std::vector<Table> tables(keys.size());
    const Clock::time_point now = Clock::now();
    const std::lock_guard lock(mutex_);
    for (std::size_t i = 0; i < keys.size() && !entries_.empty(); i++) {
        const auto found = by_hash_.find(hash_of(keys[i]));
        if (found == by_hash_.end() || !same_bytes(found->second->key, keys[i])) continue;
        entries_.splice(entries_.begin(), entries_, found->second);
        entries_.front().used = now;
        tables[i] = entries_.front().table;
    }
    return tables;
}

std::vector<ByteView> KeyTables::note_successes(std::span<const ByteView> keys, std::size_t most) {
    std::vector<ByteView> deserving;
    const Clock::time_point now = Clock::now();
    const std::lock_guard lock(mutex_);
    if (tallies_.empty()) {
        fill_random({reinterpret_cast<std::uint8_t*>(seed_.data()), sizeof seed_});
        tallies_.resize(16 * capacity_);
    }
    for (const ByteView key : keys) {
        const std::uint64_t hash = hash_of(key);
        const auto owner = static_cast<std::uint32_t>(hash >> 32);
        Tally& tally = tallies_[static_cast<std::uint32_t>(hash) % tallies_.size()];
        if (tally.count == 0) tally.owner = owner;
        tally.count = tally.owner == owner ? std::min(tally.count + 1, signatures_before_table) : tally.count - 1;
        if (tally.owner != owner || tally.count < signatures_before_table || deserving.size() == most || !has_room(now))
            continue;
        tally.count = 0;
        const auto is_same = [&](ByteView other) { return same_bytes(other, key); };
        if (!by_hash_.contains(hash) && std::none_of(deserving.begin(), deserving.end(), is_same))
            deserving.push_back(key);
    }
    return deserving;
}

void KeyTables::add(ByteView key, Bytes table) {
    const Clock::time_point now = Clock::now();
    std::list<Entry> fresh{{to_bytes(key), std::make_shared<const Bytes>(std::move(table)), now}};
    const std::lock_guard lock(mutex_);
    if (!has_room(now) || !by_hash_.emplace(hash_of(key), fresh.begin()).second) return;
    if (entries_.size() == capacity_) {
        by_hash_.erase(hash_of(entries_.back().key));
        entries_.pop_back();
    }
    entries_.splice(entries_.begin(), fresh);
}

} // namespace clhsm::host
