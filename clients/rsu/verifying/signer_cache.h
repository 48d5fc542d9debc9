#pragma once

#include "clients/rsu/trust/signer.h"

#include <deque>

namespace clhsm::rsu {

// The signers that have been learned from messages, in bounded memory.
//
// A signer is kept until it has been silent for five minutes, whatever else comes. Those that find the cache full
// share an overflow of an eighth of its size, from which the longest silent is evicted.
// Any number of threads may find at once, while none adds.
class SignerCache {
public:
    static constexpr std::uint32_t silence_before_eviction = 300;

    explicit SignerCache(std::size_t capacity) : most_kept_(capacity), most_in_overflow_(capacity / 8 + 1) {}

    const std::shared_ptr<const Signer>* find(Id id) const;
    void prefetch(Id id) const { __builtin_prefetch(&slots_[home_of(id)]); }
    // `now` is in seconds. One that is of no use just now, such as an expired one, goes only to the overflow.
    // One with the id of another takes its place.
    void add(std::shared_ptr<const Signer> signer, std::uint32_t now, bool may_be_kept);
    std::size_t size() const { return kept_.size() + overflow_.size(); }

private:
    struct Slot {
        Id id = 0;
        std::shared_ptr<const Signer> signer; // null where it is empty
    };

    std::size_t home_of(Id id) const { return hash_(id) & (slots_.size() - 1); }
    // Its own, or else the empty one where it would go.
    std::size_t place_of(Id id) const;
    void erase(std::size_t place);
    // Drops the first of a few that has been silent since then. The others go to the back.
    bool drop_one(std::deque<Id>& queue, std::uint32_t now, std::uint32_t silence);

    std::size_t most_kept_;
    std::size_t most_in_overflow_;
    IdHash hash_;
    std::vector<Slot> slots_ = std::vector<Slot>(16); // open addressing, so that a slot can be fetched ahead
    std::deque<Id> kept_;
    std::deque<Id> overflow_;
};

} // namespace clhsm::rsu
