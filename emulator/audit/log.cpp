#include "emulator/audit/log.h"

#include "emulator/audit/actor.h"
#include "host/crypto/mac.h"
#include "support/text.h"

#include <ctime>

namespace clhsm::emulator {
namespace {

Digest signature_of(const AuditPosition& position, ByteView audit_key, std::string_view purpose) {
    Digest signature{};
    host::Mac(host::Hash::sha256, subkey(audit_key, purpose))
        .update(bytes_of_value(position.count))
        .update(position.hash)
        .finish(signature);
    return signature;
}

} // namespace

AuditPosition position_of(const AuditEntry& entry) {
    AuditPosition position{entry.sequence, {}};
    std::copy_n(entry.hash.begin(), std::min(entry.hash.size(), position.hash.size()), position.hash.begin());
    return position;
}

AuditPosition position_after(const AuditPosition& position, const AuditEntry& entry) {
    FieldWriter fields;
    write_value(fields,
                std::tie(entry.sequence, entry.time, entry.actor, entry.event, entry.detail, entry.sealed_detail));
    return {position.count + 1, digest_of({bytes_of("clhsm audit"), position.hash, fields.result()})};
}

void append_entry(Store::Transaction& transaction, CK_SLOT_ID slot, PartitionRecord& record, AuditEntry& entry) {
    AuditPosition& end = record.own_chain().end;
    entry.sequence = end.count + 1;
    end = position_after(end, entry);
    entry.hash = to_bytes(end.hash);
    transaction.put_entry({slot}, entry);
    transaction.announce(slot, entry);
}

void append_event(Store::Transaction& transaction, CK_SLOT_ID slot, PartitionRecord& record, std::string_view event,
                  std::string detail) {
    AuditEntry entry{0,
                     static_cast<std::uint64_t>(std::time(nullptr)),
                     "- " + current_actor(),
                     std::string(event),
                     std::move(detail),
                     {},
                     {}};
    append_entry(transaction, slot, record, entry);
}

void sign_log(PartitionRecord& record, ByteView audit_key) {
    AuditChain& own = record.own_chain();
    own.signed_end = own.end;
    own.signature = signature_of(own.end, audit_key, "sign");
}

bool has_signed_end(const AuditChain& chain, ByteView audit_key) {
    return host::same_secrets(signature_of(chain.signed_end, audit_key, "sign"), chain.signature);
}

Digest signature_of_pruning(const AuditPosition& start, ByteView audit_key) {
    return signature_of(start, audit_key, "prune");
}

bool has_signed_start(const AuditChain& chain, ByteView audit_key) {
    return host::same_secrets(signature_of_pruning(chain.start, audit_key), chain.start_signature);
}

bool has_sound_tail(Store::Transaction& transaction, CK_SLOT_ID slot, const PartitionRecord& record,
                    ByteView audit_key) {
    const AuditChain& own = record.chains.front();
    // The primary may have pruned a member's chain past its last signature.
    const bool is_overtaken = own.start.count > own.signed_end.count;
    AuditPosition position = is_overtaken ? own.start : own.signed_end;
    transaction.each_entry({slot}, position.count, INT64_MAX,
                           [&](const AuditEntry& entry) { position = position_after(position, entry); });
    return (is_overtaken ? has_signed_start(own, audit_key) : has_signed_end(own, audit_key)) && position == own.end;
}

bool has_entry(Store::Transaction& transaction, ChainId id, const AuditChain& chain, const AuditPosition& position) {
    bool is_there = false;
    if (position.count > chain.start.count && position.count <= chain.end.count)
        transaction.each_entry(id, position.count - 1, position.count,
                               [&](const AuditEntry& entry) { is_there = same_bytes(entry.hash, position.hash); });
    return is_there;
}

bool has_entry(Store::Transaction& transaction, CK_SLOT_ID slot, const PartitionRecord& record,
               const AuditPosition& position) {
    for (std::size_t number = 0; number < record.chains.size(); number++) {
        if (has_entry(transaction, {slot, number}, record.chains[number], position)) return true;
    }
    return false;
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

std::vector<std::string> open_details(ByteView audit_key, const std::vector<Bytes>& sealed) {
    std::vector<std::string> details(sealed.size());
    if (audit_key.empty()) return details;
    Sealer sealer(subkey(audit_key, "seal"));
    std::ranges::transform(sealed, details.begin(), [&](const Bytes& one) {
        return std::string(text_of(sealer.open(bytes_of("clhsm detail"), one).value_or(Secret())));
    });
    return details;
}

} // namespace clhsm::emulator
