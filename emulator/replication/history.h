// The states that a partition has been in, which tell whether one copy descends from another.
#pragma once

#include "emulator/store/store.h"

#include <unordered_map>

namespace clhsm::emulator {

// Follows one partition's list of them, and reads only what is new.
class History {
public:
    void catch_up(Store::Transaction& transaction, CK_SLOT_ID slot);

    std::optional<StateId> latest() const { return count_ != 0 ? std::optional(latest_) : std::nullopt; }
    // Its place in the list, from 1. It is 0 for a state that the partition has never been in.
    std::uint64_t place_of(StateId state) const {
        const auto found = places_.find(state);
        return found != places_.end() ? found->second : 0;
    }

private:
    std::unordered_map<StateId, std::uint64_t> places_;
    std::uint64_t count_ = 0;
    StateId latest_ = 0;
};

} // namespace clhsm::emulator
