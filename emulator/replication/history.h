// The states that a partition has been in, which tell whether one copy descends from another.
#pragma once

#include "emulator/store/store.h"

#include <unordered_set>

namespace clhsm::emulator {

constexpr std::string_view mirrored_event = "partition-synchronised";

// A state is named by the hash, in hex, of the primary's audit entry that brought it about. This gives an empty name
// for an entry that changes nothing which members share.
std::string state_named_by(const AuditEntry& entry);

// Follows one partition's log, and reads only what is new.
class History {
public:
    // The start of a state's name.
    using State = std::uint64_t;

    void catch_up(Store::Transaction& transaction, CK_SLOT_ID slot);

    std::optional<State> latest() const { return latest_; }
    bool contains(State state) const { return states_.contains(state); }

private:
    void take(const AuditEntry& entry);

    std::unordered_set<State> states_;
    std::optional<State> latest_;
    std::uint64_t last_sequence_ = 0;
    Bytes last_hash_;
};

} // namespace clhsm::emulator
