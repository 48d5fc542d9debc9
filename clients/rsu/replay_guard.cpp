#include "clients/rsu/replay_guard.h"

#include "clients/rsu/times.h"

namespace clhsm::rsu {
namespace {

constexpr std::size_t smallest_table = 8;
// A table is rebuilt when it is three quarters full, to be a third full.
constexpr std::size_t slots_for_each_kept = 3;

} // namespace

ReplayGuard::ReplayGuard(std::size_t signers)
    : most_histories_(2 * signers / shard_count + 8), budget_(64 * std::min(signers, std::size_t{1} << 26)) {}

ReplayGuard::Finding ReplayGuard::admit(const Sighting& sighting) {
    History& history = history_for(shards_[shard_of(sighting.signer)], sighting);
    history.max_age = sighting.max_age;
    if (4 * history.used >= 3 * history.table.size()) rebuild(history, sighting.now);

    const std::uint64_t fingerprint = sighting.fingerprint | 1;
    Slot& slot = slot_for(history, fingerprint);
    if (slot.fingerprint == 0) {
        if (sighting.is_dated && sighting.made < history.floor) return Finding::below_floor;
        history.used++;
    } else if (sighting.is_dated || !is_too_old(slot.made, sighting.now, sighting.max_age)) {
        return Finding::repeat;
    }
    slot = {fingerprint, sighting.made};
    history.latest = std::max(history.latest, sighting.made);
    return Finding::fresh;
}

ReplayGuard::Slot& ReplayGuard::slot_for(History& history, std::uint64_t fingerprint) const {
    std::vector<Slot>& table = history.table;
    std::size_t at = (fingerprint * hash_.factor >> 32) * table.size() >> 32;
    while (table[at].fingerprint != 0 && table[at].fingerprint != fingerprint) at = at + 1 < table.size() ? at + 1 : 0;
    return table[at];
}

ReplayGuard::History& ReplayGuard::history_for(Shard& shard, const Sighting& sighting) {
    const Key key{sighting.signer, sighting.psid};
    if (const auto found = shard.histories.find(key); found != shard.histories.end()) return found->second;

    // While there is room, even stale histories stay. They still catch repeats if the clock is set back.
    const bool is_full = shard.histories.size() >= most_histories_;
    if (is_full || spent_ > budget_ / 2) drop_histories(shard, sighting.now, is_full);
    History fresh{.table = std::vector<Slot>(smallest_table), .floor = shard.floor};
    shard.queue.push_back(key);
    return shard.histories.emplace(key, std::move(fresh)).first->second;
}

// Looks at a few, and drops those whose every message is too old by now. If one must go and none is, the oldest does.
void ReplayGuard::drop_histories(Shard& shard, Time now, bool needs_one) {
    constexpr std::size_t most_looks = 8;
    const auto drop = [&](auto entry) {
        spent_ -= entry->second.table.size() - smallest_table;
        shard.histories.erase(entry);
    };
    auto oldest = shard.histories.end();
    for (std::size_t looks = std::min(most_looks, shard.queue.size()); looks > 0; looks--) {
        const auto entry = shard.histories.find(shard.queue.front());
        if (entry == shard.histories.end()) { // there was no memory to make it
        } else if (is_too_old(entry->second.latest, now, entry->second.max_age)) {
            drop(entry);
            needs_one = false;
        } else {
            shard.queue.push_back(entry->first);
            if (oldest == shard.histories.end() || entry->second.latest < oldest->second.latest) oldest = entry;
        }
        shard.queue.pop_front();
    }
    if (!needs_one || oldest == shard.histories.end()) return;
    shard.floor = std::max({shard.floor, oldest->second.floor, oldest->second.latest + 1});
    shard.queue.erase(std::find(shard.queue.rbegin(), shard.queue.rend(), oldest->first).base() - 1);
    drop(oldest);
}

void ReplayGuard::rebuild(History& history, Time now) {
    const auto is_wanted = [&](const Slot& slot) {
        return slot.fingerprint != 0 && !is_too_old(slot.made, now, history.max_age);
    };
    std::vector<Slot> kept;
    kept.reserve(history.used);
    for (const Slot& slot : history.table) {
        if (is_wanted(slot)) {
            kept.push_back(slot);
        } else if (slot.fingerprint != 0) {
            history.floor = std::max(history.floor, slot.made + 1);
        }
    }

    // No signer gets more than a quarter of the budget. Threads that race here overdraw it by no more than they ask.
    const std::size_t before = history.table.size();
    const std::size_t available = budget_ - std::min(budget_, spent_.load());
    const std::size_t size =
        std::max(smallest_table, std::min({slots_for_each_kept * kept.size(), before + available, budget_ / 4}));
    if (kept.size() > size / 2) {
        const auto newest_dropped = kept.begin() + static_cast<std::ptrdiff_t>(size / 2);
        std::ranges::nth_element(kept, newest_dropped, std::greater(), &Slot::made);
        history.floor = std::max(history.floor, newest_dropped->made + 1);
        kept.erase(newest_dropped, kept.end());
    }
    history.table = std::vector<Slot>(size);
    spent_ += size - before; // which wraps around to subtract
    history.used = kept.size();
    for (const Slot& slot : kept) slot_for(history, slot.fingerprint) = slot;
}

std::size_t ReplayGuard::slots() const {
    std::size_t count = 0;
    for (const Shard& shard : shards_) {
        for (const auto& entry : shard.histories) count += entry.second.table.size();
    }
    return count;
}

} // namespace clhsm::rsu
