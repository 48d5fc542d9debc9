#include "host/packets/keys.h"

#include "host/crypto/library.h"
#include "host/error.h"

namespace clhsm::host {
namespace {

std::uint64_t next_ring_number() {
    static std::atomic<std::uint64_t> rings{0};
    return ++rings;
}

} // namespace

KeyRing::Hold::Hold(KeyRing& ring) : ring_(ring) {
    Holds& holds = ring.holds_.of(stripe_);
    const std::lock_guard lock(holds.mutex);
    entry_ = holds.eras.insert(ring.era_);
}

KeyRing::Hold::~Hold() {
    Holds& holds = ring_.holds_.of(stripe_);
    {
        const std::lock_guard lock(holds.mutex);
        holds.eras.erase(entry_);
    }
    if (!ring_.has_retired_) return;
    const std::lock_guard lock(ring_.mutex_);
    ring_.wipe_retired();
}

KeyRing::KeyRing(Algorithm algorithm, Source source)
    : algorithm_(algorithm),
      source_(std::move(source)),
      number_(next_ring_number()),
      prefetched_bytes_(offsetof(PacketKey, schedule) +
                        (is_aes(algorithm) ? (facts_of(algorithm).variant + 1) * 16 : 32)),
      recent_(recent_size) {}

KeyRing::~KeyRing() { tell({}); }

void KeyRing::add(std::uint64_t id, ByteView value) {
    const AlgorithmFacts& facts = facts_of(algorithm_);
    if (value.size() != facts.key_size) {
        throw InvalidKey("a key for " + std::string(facts.name) + " has " + std::to_string(facts.key_size) +
                         " bytes, and this one has " + std::to_string(value.size()));
    }
    auto key = std::make_unique<PacketKey>(algorithm_, value);
    const std::lock_guard lock(mutex_);
    retire(id);
    insert(id, std::move(key));
    wipe_retired();
}

void KeyRing::forget(std::uint64_t id) {
    const std::lock_guard lock(mutex_);
    retire(id);
    wipe_retired();
}

void KeyRing::forget_all() {
    const std::lock_guard lock(mutex_);
    era_++;
    while (!keys_.empty()) retire(keys_.begin()->first);
    wipe_retired();
}

Status KeyRing::find_slowly(std::uint64_t id, const PacketKey*& key) {
    std::unique_ptr<PacketKey> made;
    for (std::uint64_t asked_in = 0;;) {
        {
            const std::lock_guard lock(mutex_);
            if (const auto found = keys_.find(id); found != keys_.end()) {
                recent(id) = key = found->second.get();
                return Status::ok;
            }
            // The source cannot be asked under the lock, so its answer may be of a key that has gone since.
            if (made && era_ == asked_in) {
                key = insert(id, std::move(made));
                return Status::ok;
            }
            asked_in = era_;
        }
        Secret value;
        if (const Status status = source_ ? source_(id, value) : Status::unknown_key; status != Status::ok)
            return status;
        if (value.size() != facts_of(algorithm_).key_size) return Status::bad_key_size;
        // Expanding takes longest, and once is enough unless the value has changed.
        if (!made || !same_secrets(ByteView(made->schedule).first(value.size()), value))
            made = std::make_unique<PacketKey>(algorithm_, value);
    }
}

const PacketKey* KeyRing::insert(std::uint64_t id, std::unique_ptr<PacketKey> key) {
    if (free_slots_.empty()) free_slots_.push_back(slots_++);
    key->id = id;
    key->serial = ++serials_;
    key->slot = free_slots_.back();
    const PacketKey* inserted = (keys_[id] = std::move(key)).get();
    free_slots_.pop_back();
    return recent(id) = inserted;
}

void KeyRing::retire(std::uint64_t id) {
    if (const auto found = keys_.find(id); found != keys_.end()) {
        if (recent(id) == found->second.get()) recent(id) = nullptr;
        retired_.push_back({era_, std::move(found->second)});
        keys_.erase(found);
        has_retired_ = true;
    }
    era_++;
}

// A hold that began in a later era than a key was retired in cannot have found it.
void KeyRing::wipe_retired() noexcept try {
    if (retired_.empty()) return;
    std::uint64_t oldest = UINT64_MAX;
    for (Holds& holds : holds_) {
        const std::lock_guard lock(holds.mutex);
        if (!holds.eras.empty()) oldest = std::min(oldest, *holds.eras.begin());
    }
    std::vector<Place> gone;
    for (; !retired_.empty() && retired_.front().era < oldest; retired_.pop_front()) {
        gone.push_back({retired_.front().key->slot, retired_.front().key->serial});
        free_slots_.push_back(gone.back().slot);
    }
    has_retired_ = !retired_.empty();
    if (!gone.empty()) tell(gone);
} catch (const std::bad_alloc&) {
    return; // the next hold to end tries again
}

void KeyRing::watch(const std::shared_ptr<void>& owner, Watcher watcher) {
    const std::lock_guard lock(mutex_);
    std::erase_if(watchers_, [](const auto& entry) { return entry.first.expired(); });
    const auto is_owners = [&](const auto& entry) {
        return !entry.first.owner_before(owner) && !owner.owner_before(entry.first);
    };
    if (std::none_of(watchers_.begin(), watchers_.end(), is_owners)) watchers_.emplace_back(owner, std::move(watcher));
}

void KeyRing::tell(const std::vector<Place>& gone) {
    for (const auto& [owner, watcher] : watchers_) {
        if (const std::shared_ptr<void> alive = owner.lock()) watcher(gone);
    }
}

} // namespace clhsm::host
