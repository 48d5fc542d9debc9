// A partition's audit log: a chain of hashes whose end is signed whenever a role writes. See docs/internals/store.md.
#pragma once

#include "emulator/store/login.h"

namespace clhsm::emulator {

constexpr std::string_view broken_log_event = "log-found-broken";

// Gives the entry its sequence number and hash.
void append_entry(Store::Transaction& transaction, CK_SLOT_ID slot, PartitionRecord& record, AuditEntry& entry);
// Appends what has just happened without a role.
void append_event(Store::Transaction& transaction, CK_SLOT_ID slot, PartitionRecord& record, std::string_view event,
                  std::string detail);
void sign_log(PartitionRecord& record, ByteView audit_key);

// Whether the signature is right, and the entries after it lead to the log's end.
bool has_sound_tail(Store::Transaction& transaction, CK_SLOT_ID slot, const PartitionRecord& record,
                    ByteView audit_key);

// What is wrong with the whole log, or nothing. With an empty key, the signature is not checked.
std::string find_log_fault(Store::Transaction& transaction, CK_SLOT_ID slot, const PartitionRecord& record,
                           ByteView audit_key);

// What follows `name=` in an entry on an object, before the label. Empty if it has no such word.
std::string_view value_in(const AuditEntry& entry, std::string_view name);

Bytes seal_detail(ByteView audit_key, std::string_view detail);
// An entry's detail, with its sealed part if the key opens that.
std::string read_detail(const AuditEntry& entry, ByteView audit_key);

} // namespace clhsm::emulator
