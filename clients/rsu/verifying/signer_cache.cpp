#include "clients/rsu/verifying/signer_cache.h"

#include <utility>

namespace clhsm::rsu {

std::size_t SignerCache::place_of(Id id) const {
    std::size_t place = home_of(id);
    while (slots_[place].signer && slots_[place].id != id) place = (place + 1) & (slots_.size() - 1);
    return place;
}

const std::shared_ptr<const Signer>* SignerCache::find(Id id) const {
    const Slot& slot = slots_[place_of(id)];
    return slot.signer ? &slot.signer : nullptr;
}

void SignerCache::erase(std::size_t place) {
    slots_[place] = {};
    // Those that were pushed past it must be found without it.
    while (place = (place + 1) & (slots_.size() - 1), slots_[place].signer) {
        Slot moved = std::exchange(slots_[place], {});
        const std::size_t home = place_of(moved.id);
        slots_[home] = std::move(moved);
    }
}

bool SignerCache::drop_one(std::deque<Id>& queue, std::uint32_t now, std::uint32_t silence) {
    constexpr std::size_t most_looks = 8;
    for (std::size_t looks = std::min(most_looks, queue.size()); looks > 0; looks--) {
        const Id id = queue.front();
        const bool is_silent = now - (*find(id))->heard.seconds >= silence;
        if (is_silent) erase(place_of(id));
        if (!is_silent) queue.push_back(id);
        queue.pop_front();
        if (is_silent) return true;
    }
    return false;
}

void SignerCache::add(std::shared_ptr<const Signer> signer, std::uint32_t now, bool may_be_kept) {
    const Id id = signer->id;
    signer->heard.seconds = now;
    if (find(id) != nullptr) return slots_[place_of(id)].signer.swap(signer);
    if (2 * size() >= slots_.size()) {
        for (Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
            const std::size_t place = place_of(slot.id);
            if (slot.signer) slots_[place] = std::move(slot);
        }
    }
    const bool is_kept = may_be_kept && (kept_.size() < most_kept_ || drop_one(kept_, now, silence_before_eviction));
    if (!is_kept && overflow_.size() >= most_in_overflow_ && !drop_one(overflow_, now, 2)) drop_one(overflow_, now, 0);
    (is_kept ? kept_ : overflow_).push_back(id);
    slots_[place_of(id)] = {id, std::move(signer)};
}

} // namespace clhsm::rsu
