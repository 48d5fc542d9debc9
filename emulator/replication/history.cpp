#include "emulator/replication/history.h"

#include "emulator/audit/log.h"
#include "support/text.h"

#include <charconv>

namespace clhsm::emulator {

std::string state_named_by(const AuditEntry& entry) {
    constexpr auto members_own = std::to_array<std::string_view>(
        {"login-failed", "locked-out", "login-recovered", "unlocked", "key-wrapped", "key-copied", "backed-up",
         "partition-cloned", "partition-restored", "key-bound", broken_log_event, strengthened_event});
    if (std::find(members_own.begin(), members_own.end(), entry.event) != members_own.end()) return {};
    return entry.event == mirrored_event ? entry.detail : to_hex(entry.hash);
}

void History::take(const AuditEntry& entry) {
    last_sequence_ = entry.sequence;
    last_hash_ = entry.hash;
    const std::string changed_to = state_named_by(entry);
    const std::string name = changed_to.empty() ? to_hex(entry.hash) : changed_to; // any entry stands for its moment
    State state = 0;
    std::from_chars(name.data(), name.data() + std::min(name.size(), 2 * sizeof state), state, 16);
    states_.insert(state);
    if (!changed_to.empty()) latest_ = state;
}

// It reads its last entry again, since another store may have been put in this one's place.
void History::catch_up(Store::Transaction& transaction, CK_SLOT_ID slot) {
    std::optional<bool> goes_on;
    if (last_sequence_ != 0) {
        transaction.each_entry_after(slot, last_sequence_ - 1, [&](const AuditEntry& entry) {
            if (!goes_on) goes_on = entry.hash == last_hash_;
            if (*goes_on) take(entry);
        });
    }
    if (goes_on.value_or(false)) return;
    *this = {};
    transaction.each_entry_after(slot, 0, [&](const AuditEntry& entry) { take(entry); });
}

} // namespace clhsm::emulator
