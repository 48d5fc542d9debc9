#include "clients/rsu/verifying/replay_guard.h"

#include "clients/rsu/format/times.h"

#include <utility>

namespace clhsm::rsu {
namespace {

constexpr std::size_t smallest_table = 8;
// A table is rebuilt when it is three quarters full, to be at most a third full.
constexpr std::size_t slots_for_each_kept = 3;

std::size_t after(std::size_t place, std::size_t size) { return place + 1 < size ? place + 1 : 0; }

} // namespace

ReplayGuard::ReplayGuard(std::size_t signers)
    : most_histories_(2 * signers / shard_count + 8), budget_(64 * std::min(signers, std::size_t{1} << 26)) {}

ReplayGuard::Finding ReplayGuard::admit(const Sighting& sighting) {
    History& history = history_for(sighting);
    history.max_age = sighting.max_age;
    if (std::size_t{4} * history.used >= 3 * history.table.size()) rebuild(history, sighting.now);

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

void ReplayGuard::admit(std::span<const Sighting* const> sightings, std::span<Finding> findings) {
    constexpr std::size_t step = 8;
    const auto ahead = [&](std::size_t at) { return sightings[std::min(at, sightings.size() - 1)]; };
    for (std::size_t at = 0; at < sightings.size(); at++) {
        __builtin_prefetch(ahead(at + 3 * step));
        __builtin_prefetch(&ahead(at + 3 * step)->is_dated);

        const Sighting& later = *ahead(at + 2 * step);
        const std::vector<History>& histories = shards_[shard_of(later.signer)].histories;
        const std::size_t home = home_of(later.signer + later.psid, histories.size());
        __builtin_prefetch(&histories[home], 1);
        __builtin_prefetch(&histories[after(home, histories.size())], 1);

        const Sighting& soon = *ahead(at + step);
        const std::vector<Slot>& table = place_for(shards_[shard_of(soon.signer)], soon.signer, soon.psid).table;
        if (!table.empty()) {
            const std::size_t first = home_of(soon.fingerprint | 1, table.size());
            __builtin_prefetch(&table[first], 1);
            __builtin_prefetch(&table[first + 2 < table.size() ? first + 2 : 0], 1);
        }

        findings[at] = admit(*sightings[at]);
    }
}

ReplayGuard::History& ReplayGuard::place_for(Shard& shard, Id signer, std::uint32_t psid) const {
    std::vector<History>& all = shard.histories;
    std::size_t at = home_of(signer + psid, all.size());
    while (!all[at].table.empty() && (all[at].signer != signer || all[at].psid != psid)) at = after(at, all.size());
    return all[at];
}

ReplayGuard::Slot& ReplayGuard::slot_for(History& history, std::uint64_t fingerprint) const {
    std::vector<Slot>& table = history.table;
    std::size_t at = home_of(fingerprint, table.size());
    while (table[at].fingerprint != 0 && table[at].fingerprint != fingerprint) at = after(at, table.size());
    return table[at];
}

ReplayGuard::History& ReplayGuard::history_for(const Sighting& sighting) {
    Shard& shard = shards_[shard_of(sighting.signer)];
    if (History& found = place_for(shard, sighting.signer, sighting.psid); !found.table.empty()) return found;

    // While there is room, even stale histories stay. They still catch repeats if the clock is set back.
    const bool is_full = shard.used >= most_histories_;
    if (is_full || spent_ > budget_ / 2) drop_histories(shard, sighting.now, is_full);
    const std::size_t largest = most_histories_ * 4 / 3;
    if (2 * shard.used >= shard.histories.size() && shard.histories.size() < largest) {
        const std::size_t size = std::min(2 * shard.histories.size(), largest);
        for (History& one : std::exchange(shard.histories, std::vector<History>(size))) {
            if (!one.table.empty()) place_for(shard, one.signer, one.psid) = std::move(one);
        }
    }
    History& fresh = place_for(shard, sighting.signer, sighting.psid);
    fresh = {.signer = sighting.signer,
             .psid = sighting.psid,
             .table = std::vector<Slot>(smallest_table),
             .floor = shard.floor};
    shard.used++;
    return fresh;
}

// Looks at a few, and drops those whose every message is too old by now. If one must go and none is, the oldest does.
void ReplayGuard::drop_histories(Shard& shard, Time now, bool needs_one) {
    constexpr std::size_t most_looks = 8;
    std::optional<std::size_t> oldest;
    for (std::size_t looks = std::min(most_looks, shard.used); looks > 0; looks--) {
        // It leaps by the golden ratio. A sweep would leave the table empty behind it, and overfull ahead.
        shard.hand += 0x9e3779b97f4a7c15;
        std::size_t place = (shard.hand >> 32) * shard.histories.size() >> 32;
        while (shard.histories[place].table.empty()) place = after(place, shard.histories.size());
        const History& history = shard.histories[place];
        if (is_too_old(history.latest, now, history.max_age)) {
            drop(shard, place);
            needs_one = false;
        } else if (!oldest || history.latest < shard.histories[*oldest].latest) {
            oldest = place;
        }
    }
    if (!needs_one || !oldest) return;
    const History& history = shard.histories[*oldest];
    shard.floor = std::max({shard.floor, history.floor, history.latest + 1});
    drop(shard, *oldest);
}

void ReplayGuard::drop(Shard& shard, std::size_t place) {
    std::vector<History>& all = shard.histories;
    spent_ -= std::exchange(all[place], {}).table.size() - smallest_table;
    shard.used--;
    // Those that were pushed past it must be found without it.
    while (place = after(place, all.size()), !all[place].table.empty()) {
        History moved = std::exchange(all[place], {});
        place_for(shard, moved.signer, moved.psid) = std::move(moved);
    }
}

void ReplayGuard::rebuild(History& history, Time now) {
    // No branch here could be predicted.
    const Time earliest = now - std::min(now, history.max_age);
    std::vector<Slot> kept(history.used + 1);
    std::size_t count = 0;
    Time floor = history.floor;
    for (const Slot& slot : history.table) {
        const Time is_used = slot.fingerprint & 1;
        const Time is_young = slot.made >= earliest ? 1 : 0;
        kept[count] = slot;
        count += is_used & is_young;
        floor = std::max(floor, (slot.made + 1) * (is_used & ~is_young));
    }
    kept.resize(count);
    history.floor = floor;

    // No signer gets more than a quarter of the budget. Threads that race here overdraw it by no more than they ask.
    const std::size_t before = history.table.size();
    const std::size_t available = budget_ - std::min(budget_, spent_.load());
    const std::size_t least = slots_for_each_kept * count;
    // New memory is the dearest part, so while there is plenty a table grows in longer strides.
    const std::size_t grown = available > budget_ / 4 * 3 ? 2 * least : least;
    const std::size_t wanted = before < least ? grown : before > 2 * least ? least : before;
    const std::size_t size = std::max(smallest_table, std::min({wanted, before + available, budget_ / 4}));
    if (kept.size() > size / 2) {
        const auto newest_dropped = kept.begin() + static_cast<std::ptrdiff_t>(size / 2);
        std::ranges::nth_element(kept, newest_dropped, std::greater(), &Slot::made);
        history.floor = std::max(history.floor, newest_dropped->made + 1);
        kept.erase(newest_dropped, kept.end());
    }
    if (size == before) {
        std::ranges::fill(history.table, Slot{});
    } else {
        history.table = std::vector<Slot>(size);
        spent_ += size - before; // which wraps around to subtract
    }
    history.used = static_cast<std::uint32_t>(kept.size());
    for (const Slot& slot : kept) slot_for(history, slot.fingerprint) = slot;
}

std::size_t ReplayGuard::slots() const {
    std::size_t count = 0;
    for (const Shard& shard : shards_) {
        for (const History& history : shard.histories) count += history.table.size();
    }
    return count;
}

} // namespace clhsm::rsu
