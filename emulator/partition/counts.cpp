#include "emulator/partition/counts.h"

#include "emulator/store/change.h"

namespace clhsm::emulator {

void save_counts(Store& store, const Login& login, Meter& meter, Store::Patience patience,
                 std::span<const KeyUses> theirs) {
    const Counts counts = meter.take();
    if (counts.empty() && theirs.empty() && !meter.has_key_uses()) return;
    std::optional<Change> writing;
    std::vector<KeyUses> own;
    try {
        Change& change = writing.emplace(store, login, patience);
        own = meter.take_key_uses(); // within the write, so that whoever reads the store and the meter misses none
        PartitionRecord& record = change.record();
        for (const auto& [use, items] : counts) record.counts[use] += items;
        // These come first, since they can have more under this store's own name after it has been put back.
        for (const KeyUses& uses : theirs) change.transaction().merge_key_uses(login.slot, uses);
        for (KeyUses& uses : own) {
            uses.counter = record.own_counter();
            change.transaction().add_key_uses(login.slot, uses);
        }
        change.commit();
    } catch (const std::exception&) {
        for (const auto& [use, items] : counts) meter.count(use, items);
        for (const KeyUses& uses : own) meter.count(uses);
        throw;
    }
}

std::vector<KeyUses> news_among(const std::vector<KeyUses>& theirs, const std::vector<KeyUses>& own) {
    const auto name_of = [](const KeyUses& uses) { return std::pair(uses.subject(), uses.counter); };
    std::map<decltype(name_of(KeyUses())), const KeyUses*> known;
    for (const KeyUses& uses : own) known.emplace(name_of(uses), &uses);
    std::vector<KeyUses> news;
    std::ranges::copy_if(theirs, std::back_inserter(news), [&](const KeyUses& uses) {
        const auto found = known.find(name_of(uses));
        return uses.count <= most_stored_number && uses.last <= most_stored_number &&
               (found == known.end() || uses.count > found->second->count || uses.last > found->second->last);
    });
    return news;
}

std::vector<KeyUses> summed(std::vector<KeyUses> uses) {
    std::erase_if(uses, [](const KeyUses& one) { return one.result >= UseResult::taken; });
    std::ranges::sort(uses, {}, &KeyUses::subject);
    std::vector<KeyUses> sums;
    for (const KeyUses& one : uses) {
        if (sums.empty() || sums.back().subject() != one.subject()) {
            sums.push_back(one);
        } else {
            sums.back().add(one);
        }
    }
    return sums;
}

} // namespace clhsm::emulator
