#include "emulator/audit/log.h"

#include "host/crypto/mac.h"
#include "support/text.h"

#include <ctime>

namespace clhsm::emulator {
namespace {

AuditPosition after(const AuditPosition& position, const AuditEntry& entry) {
    FieldWriter fields;
    entry.write(fields);
    return {position.count + 1, digest_of({bytes_of("clhsm audit"), position.hash, fields.result()})};
}

Digest signature_of(const AuditPosition& position, ByteView audit_key) {
    Digest signature{};
    host::Mac(host::Hash::sha256, subkey(audit_key, "sign"))
        .update(bytes_of_value(position.count))
        .update(position.hash)
        .finish(signature);
    return signature;
}

bool is_signed(const PartitionRecord& record, ByteView audit_key) {
    return host::same_secrets(signature_of(record.audit_signed, audit_key), record.audit_signature);
}

} // namespace

void append_entry(Store::Transaction& transaction, CK_SLOT_ID slot, PartitionRecord& record, AuditEntry& entry) {
    entry.sequence = record.audit_end.count + 1;
    record.audit_end = after(record.audit_end, entry);
    entry.hash = to_bytes(record.audit_end.hash);
    transaction.put_entry(slot, entry);
}

void append_event(Store::Transaction& transaction, CK_SLOT_ID slot, PartitionRecord& record, std::string_view event,
                  std::string detail) {
    AuditEntry entry{0, static_cast<std::uint64_t>(std::time(nullptr)), "-", std::string(event), std::move(detail), {},
                     {}};
    append_entry(transaction, slot, record, entry);
}

void sign_log(PartitionRecord& record, ByteView audit_key) {
    record.audit_signed = record.audit_end;
    record.audit_signature = signature_of(record.audit_signed, audit_key);
}

bool has_sound_tail(Store::Transaction& transaction, CK_SLOT_ID slot, const PartitionRecord& record,
                    ByteView audit_key) {
    AuditPosition position = record.audit_signed;
    transaction.each_entry_after(slot, position.count,
                                 [&](const AuditEntry& entry) { position = after(position, entry); });
    return is_signed(record, audit_key) && position == record.audit_end;
}

std::string find_log_fault(Store::Transaction& transaction, CK_SLOT_ID slot, const PartitionRecord& record,
                           ByteView audit_key) {
    AuditPosition position;
    bool passed_signed = false;
    std::string fault;
    transaction.each_entry_after(slot, 0, [&](const AuditEntry& entry) {
        if (!fault.empty()) return;
        position = after(position, entry);
        passed_signed = passed_signed || position == record.audit_signed;
        const char* how = entry.sequence != position.count          ? " is missing"
                          : position.count > record.audit_end.count ? " has been added after the log's end"
                          : !same_bytes(entry.hash, position.hash)  ? " has been changed"
                          : entry.event == broken_log_event ? " says that the entries before it had been tampered with"
                                                            : nullptr;
        if (how != nullptr) fault = "entry " + std::to_string(position.count) + how;
    });
    if (!fault.empty()) return fault;
    if (position.count < record.audit_end.count) {
        return "the log is cut short: it has " + std::to_string(position.count) + " of its " +
               std::to_string(record.audit_end.count) + " entries";
    }
    if (position != record.audit_end || !passed_signed) return "the log has been rewritten";
    if (!audit_key.empty() && !is_signed(record, audit_key))
        return "the log has been rewritten: its signature is wrong";
    return {};
}

std::string_view value_in(const AuditEntry& entry, std::string_view name) {
    for (std::string_view rest = entry.detail; !rest.empty() && !rest.starts_with("label=");) {
        std::string_view word = take_until(rest, ' ');
        if (take_until(word, '=') == name) return word;
    }
    return {};
}

Bytes seal_detail(ByteView audit_key, std::string_view detail) {
    return Sealer(subkey(audit_key, "seal")).seal(bytes_of("clhsm detail"), bytes_of(detail));
}

std::string read_detail(const AuditEntry& entry, ByteView audit_key) {
    if (entry.sealed_detail.empty() || audit_key.empty()) return entry.detail;
    const auto opened = Sealer(subkey(audit_key, "seal")).open(bytes_of("clhsm detail"), entry.sealed_detail);
    return opened ? entry.detail + " " + std::string(text_of(*opened)) : entry.detail;
}

} // namespace clhsm::emulator
