#include "emulator/replication/history.h"

namespace clhsm::emulator {

// It reads its last state again, since another store may have been put in this one's place.
void History::catch_up(Store::Transaction& transaction, CK_SLOT_ID slot) {
    std::vector<StateId> states = transaction.states_from(slot, count_);
    if (count_ != 0 && (states.empty() || states.front() != latest_)) {
        *this = {};
        states = transaction.states_from(slot, 0);
    }
    for (const StateId state : std::span(states).subspan(count_ != 0 ? 1 : 0)) places_[latest_ = state] = ++count_;
}

} // namespace clhsm::emulator
