// A partition's audit log. Each store writes a chain of hashes, whose end is signed whenever a role writes, and keeps
// copies of the other members' chains. See docs/internals/store.md.
#pragma once

#include "emulator/store/login.h"

namespace clhsm::emulator {

constexpr std::string_view broken_log_event = "log-found-broken";

// Where a chain is once it has this entry: by the entry's own word, and as worked out from the one before.
AuditPosition position_of(const AuditEntry& entry);
AuditPosition position_after(const AuditPosition& position, const AuditEntry& entry);

// To the store's own chain. Gives the entry its sequence number and hash.
void append_entry(Store::Transaction& transaction, CK_SLOT_ID slot, PartitionRecord& record, AuditEntry& entry);
// Appends what has just happened without a role.
void append_event(Store::Transaction& transaction, CK_SLOT_ID slot, PartitionRecord& record, std::string_view event,
                  std::string detail);

void sign_log(PartitionRecord& record, ByteView audit_key);
bool has_signed_end(const AuditChain& chain, ByteView audit_key);
// It says that the entries up to there have been removed on purpose.
Digest signature_of_pruning(const AuditPosition& start, ByteView audit_key);
bool has_signed_start(const AuditChain& chain, ByteView audit_key);

// Whether the own chain's signature is right, and the entries after it lead to its end.
bool has_sound_tail(Store::Transaction& transaction, CK_SLOT_ID slot, const PartitionRecord& record,
                    ByteView audit_key);

// Whether that chain, or any, has the entry which leads to this position.
bool has_entry(Store::Transaction& transaction, ChainId id, const AuditChain& chain, const AuditPosition& position);
bool has_entry(Store::Transaction& transaction, CK_SLOT_ID slot, const PartitionRecord& record,
               const AuditPosition& position);

// What follows `name=` in an entry on an object, before the label. Empty if it has no such word.
std::string_view value_in(const AuditEntry& entry, std::string_view name);

Bytes seal_detail(ByteView audit_key, std::string_view detail);
// Each is empty unless the key opens it.
std::vector<std::string> open_details(ByteView audit_key, const std::vector<Bytes>& sealed);

} // namespace clhsm::emulator
