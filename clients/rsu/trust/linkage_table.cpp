#include "clients/rsu/trust/linkage_table.h"

#include "support/handles.h"
#include "support/signals.h"

namespace clhsm::rsu {

// One thread makes it, so that messages keep the other cores.
class LinkageTable::Period {
public:
    Period(std::span<const LinkageEntry> entries, std::uint16_t period, std::size_t steps) {
        const auto applies = [&](const LinkageEntry& entry) { return period <= entry.last_period; };
        std::size_t count = 0;
        for (const LinkageEntry& entry : entries) count += applies(entry) ? entry.last_index + 1U : 0;
        slots_.resize(linkage_orders.size() * count * 4 / 3 + 1);

        LinkageExpander expander;
        std::array<std::vector<LinkageValue>, 2> runs; // one is fetched while the next is expanded
        for (const LinkageEntry& entry : entries) {
            for (const LinkageOrder order : linkage_orders) {
                if (!applies(entry)) continue;
                if (entry.is_group) groups_.emplace_back(evolved(entry, steps, order), order);
                if (entry.is_group) continue;
                // Some count j from 0 and some from 1.
                runs[0].resize(entry.last_index + 1U);
                expander.expand(evolved(entry, steps, order), order, 0, runs[0]);
                for (const LinkageValue& value : runs[0]) __builtin_prefetch(&slots_[home_of(value)], 1);
                std::swap(runs[0], runs[1]);
                for (const LinkageValue& value : runs[0]) slots_[place_of(value)] = value;
            }
        }
        for (const LinkageValue& value : runs[1]) slots_[place_of(value)] = value;
    }

    bool revokes(const Linkage& linkage) const {
        if (!is_same(slots_[place_of(linkage.value)], {})) return true;
        if (!linkage.group_index || groups_.empty()) return false;
        LinkageExpander expander;
        return std::ranges::any_of(groups_, [&](const auto& group) {
            std::array<LinkageValue, 1> value{};
            expander.expand(group.first, group.second, *linkage.group_index, value);
            return value[0] == linkage.group_value;
        });
    }

private:
    static std::uint64_t start_of(const LinkageValue& value) {
        std::uint64_t start = 0;
        std::memcpy(&start, value.data(), sizeof start);
        return start;
    }
    static bool is_same(const LinkageValue& a, const LinkageValue& b) {
        return start_of(a) == start_of(b) && a.back() == b.back();
    }
    // The values come out of AES, so they are their own hashes.
    std::size_t home_of(const LinkageValue& value) const { return (start_of(value) >> 32) * slots_.size() >> 32; }
    // Its own, or else the empty one where it would go.
    std::size_t place_of(const LinkageValue& value) const {
        std::size_t place = home_of(value);
        while (!is_same(slots_[place], {}) && !is_same(slots_[place], value))
            place = place + 1 < slots_.size() ? place + 1 : 0;
        return place;
    }

    std::vector<LinkageValue> slots_; // zero where empty
    std::vector<std::pair<LinkageEntry, LinkageOrder>> groups_;
};

LinkageTable::Expansion LinkageTable::expansion_of(std::uint16_t period, std::launch policy) const {
    constexpr std::size_t most_kept = 4;
    const std::lock_guard lock(mutex_);
    if (const auto found = periods_.find(period); found != periods_.end()) return found->second;
    if (periods_.size() >= most_kept) {
        const bool is_first_further = period - periods_.begin()->first > periods_.rbegin()->first - period;
        periods_.erase(is_first_further ? periods_.begin() : std::prev(periods_.end()));
    }
    const BlockedSignals blocked;
    return periods_[period] =
               std::async(policy, [this, period] {
                   return std::make_shared<const Period>(entries_, period, std::size_t{period} - first_period_);
               }).share();
}

void LinkageTable::prepare(std::uint16_t period) const {
    if (period >= first_period_) expansion_of(period, std::launch::deferred).get();
}

bool LinkageTable::revokes(const Linkage& linkage) const {
    const std::uint16_t period = linkage.period;
    if (period < first_period_) return false;
    try {
        const bool is_revoked = expansion_of(period, std::launch::deferred).get()->revokes(linkage);
        if (period != UINT16_MAX) expansion_of(period + 1, std::launch::async | std::launch::deferred);
        const std::lock_guard lock(mutex_);
        if (std::ranges::find(in_use_, period) == in_use_.end()) in_use_.insert(in_use_.begin(), period);
        in_use_.resize(std::min<std::size_t>(in_use_.size(), 2));
        return is_revoked;
    } catch (...) {
        const std::lock_guard lock(mutex_);
        periods_.erase(period); // so that a lack of memory does not last
        throw;
    }
}

std::vector<std::uint16_t> LinkageTable::periods_in_use() const {
    const std::lock_guard lock(mutex_);
    return in_use_;
}

} // namespace clhsm::rsu
