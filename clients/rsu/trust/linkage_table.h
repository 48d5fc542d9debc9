// The linkage values that one CRL revokes, expanded for each period that is in use.
#pragma once

#include "clients/rsu/format/linkage.h"

#include <future>
#include <map>
#include <mutex>

namespace clhsm::rsu {

// Safe across threads.
class LinkageTable {
public:
    // Each period further on costs a hash of every seed.
    static constexpr std::size_t most_periods_ahead = 520;

    LinkageTable(std::uint16_t first_period, std::vector<LinkageEntry> entries)
        : first_period_(first_period), entries_(std::move(entries)) {}

    std::uint16_t first_period() const { return first_period_; }
    // Waits if that period is not expanded yet, and has the next one expanded meanwhile.
    bool revokes(const Linkage& linkage) const;
    // The two that were last asked about.
    std::vector<std::uint16_t> periods_in_use() const;
    // Returns once it is expanded.
    void prepare(std::uint16_t period) const;

private:
    class Period;
    using Expansion = std::shared_future<std::shared_ptr<const Period>>;

    Expansion expansion_of(std::uint16_t period, std::launch policy) const;

    std::uint16_t first_period_;
    std::vector<LinkageEntry> entries_;
    mutable std::mutex mutex_;
    mutable std::vector<std::uint16_t> in_use_;
    mutable std::map<std::uint16_t, Expansion> periods_; // last, since it waits for threads that read the entries
};

} // namespace clhsm::rsu
