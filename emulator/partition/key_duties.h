#pragma once

#include "emulator/partition/view.h"

namespace clhsm::emulator {

// Finds and records the duties of a partition's keys. secrecy/duties.h says what a duty is.
class KeyDuties {
public:
    explicit KeyDuties(PartitionView& view) : view_(view) {}

    // Those that bind under the partition's policy. In a hurry, another process's latest may take a moment to show.
    Duties of(const Object& key, bool is_in_a_hurry = false);
    void bind(const Object& key, Duties duties);
    // For the start of a login. Keys have been wrapped with no such record by an earlier release, or while the
    // partition was open.
    void bind_earlier_wrappers(const PartitionView::Turn& turn);

private:
    void store(const PartitionView::Turn& turn, const Attributes& key, Duties duties);

    PartitionView& view_;
    std::atomic<host::Clock::time_point> next_look_{};
    std::atomic<host::Clock::time_point> next_try_{}; // at storing a duty, after a failure
};

} // namespace clhsm::emulator
