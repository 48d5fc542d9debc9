#pragma once

#include "host/core/batch.h"

#include <algorithm>
#include <atomic>

namespace clhsm::host {

// In runs of a fixed length, which the compiler turns into vector code at -O2.
inline std::size_t count_with(std::span<const std::uint32_t> statuses, std::uint32_t code) {
    constexpr std::size_t run_length = 64;
    std::uint32_t found = 0;
    for (; statuses.size() >= run_length; statuses = statuses.subspan(run_length)) {
        for (std::size_t i = 0; i < run_length; i++) found += statuses[i] == code ? 1U : 0U;
    }
    return found + static_cast<std::size_t>(std::count(statuses.begin(), statuses.end(), code));
}

// Counts a batch's good items and wrong MACs as chunks are delivered. Reading a million statuses back from other cores'
// caches would take a fiftieth as long as a GPU takes for the items.
class Tally {
public:
    void add(std::size_t items, std::size_t good, std::size_t bad_macs) {
        items_ += items;
        good_ += good;
        if (bad_macs != 0) bad_macs_ += bad_macs;
    }

    // Items may now be settled twice.
    void spoil() { is_spoilt_ = true; }

    // Of Status::ok or Status::bad_mac, once the batch has run. It reads the statuses unless the batch has a tally that
    // has seen each item just once.
    static std::size_t count(const Batch& batch, Status status) {
        const Tally* tally = batch.tally;
        if (tally == nullptr || tally->is_spoilt_ || tally->items_ != batch.count)
            return count_with({batch.statuses, batch.count}, batch.codes[static_cast<std::size_t>(status)]);
        return status == Status::ok ? tally->good_ : tally->bad_macs_;
    }

private:
    std::atomic<std::size_t> items_{0};
    std::atomic<std::size_t> good_{0};
    std::atomic<std::size_t> bad_macs_{0};
    std::atomic<bool> is_spoilt_{false};
};

} // namespace clhsm::host
