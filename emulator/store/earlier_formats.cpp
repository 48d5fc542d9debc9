#include "emulator/store/earlier_formats.h"

#include "support/text.h"

namespace clhsm::emulator {

// A state was named by the hash of one of the primary's entries. That could be any entry, so all are listed.
void StatesInLog::take(const AuditEntry& entry) {
    constexpr auto changing_nothing = std::to_array<std::string_view>(
        {"login-failed", "locked-out", "login-recovered", "unlocked", "key-wrapped", "key-copied", "backed-up",
         "partition-cloned", "partition-restored", "key-bound", "log-found-broken", "pin-strengthened"});
    const std::string name = entry.event == "partition-synchronised" ? entry.detail : to_hex(entry.hash);
    StateId& state = states_.emplace_back();
    std::from_chars(name.data(), name.data() + std::min(name.size(), 2 * sizeof state), state, 16);
    if (std::ranges::count(changing_nothing, entry.event) == 0) latest_ = state;
}

std::vector<StateId> StatesInLog::finish() && {
    if (latest_ && *latest_ != states_.back()) states_.push_back(*latest_);
    return std::move(states_);
}

} // namespace clhsm::emulator
