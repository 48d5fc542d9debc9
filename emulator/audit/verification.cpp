#include "emulator/audit/verification.h"

#include "emulator/audit/log.h"
#include "support/text.h"

namespace clhsm::emulator {
namespace {

constexpr std::uint64_t piece_size = 4096;

class ChainCheck {
public:
    ChainCheck(ChainId id, ByteView audit_key) : id_(id), audit_key_(audit_key) {}

    // Reads one piece. Once it is done, it gives the fault, which is empty if there is none.
    std::optional<std::string> step(Store::Transaction& transaction, const PartitionRecord& record) {
        const AuditChain& chain = record.chains.at(id_.number);
        if (std::exchange(start_, chain.start) != chain.start) position_ = chain.start; // also after a pruning
        const bool is_last = position_.count + piece_size >= chain.end.count;
        const std::uint64_t until = is_last ? INT64_MAX : position_.count + piece_size;
        std::string fault;
        transaction.each_entry(id_, position_.count, until, [&](const AuditEntry& entry) {
            if (!fault.empty()) return;
            const bool is_extra = position_.count >= chain.end.count;
            fault = follow_entry(position_, entry);
            if (is_extra) fault = "entry " + std::to_string(position_.count) + " has been added after the log's end";
        });
        if (!fault.empty()) return fault;
        if (!is_last && position_.count == until) return std::nullopt;
        if (position_.count < chain.end.count) {
            return "the log is cut short: it has " + std::to_string(position_.count) + " of its " +
                   std::to_string(chain.end.count) + " entries";
        }
        if (position_ != chain.end) return "the log has been rewritten";
        fault = fault_at_signature(transaction, chain);
        return fault.empty() ? fault_at_start(transaction, record, chain) : fault;
    }

private:
    bool is_pruned(const AuditChain& chain) const {
        return chain.is_pruned() && (audit_key_.empty() || has_signed_start(chain, audit_key_));
    }

    std::string fault_at_signature(Store::Transaction& transaction, const AuditChain& chain) const {
        if (id_.number != 0 && chain.signed_end.count == 0) return {};
        const bool is_on_chain =
            chain.signed_end.count < chain.start.count
                ? is_pruned(chain)
                : chain.signed_end == chain.start || has_entry(transaction, id_, chain, chain.signed_end);
        if (!is_on_chain) return "the log has been rewritten";
        if (!audit_key_.empty() && !has_signed_end(chain, audit_key_))
            return "the log has been rewritten: its signature is wrong";
        return {};
    }

    // A member's chain branches off another, which may have been pruned since.
    std::string fault_at_start(Store::Transaction& transaction, const PartitionRecord& record,
                               const AuditChain& chain) const {
        const auto explains = [&](const AuditChain& any) {
            return any.start.count >= chain.start.count && is_pruned(any);
        };
        if (chain.start == AuditPosition() || std::ranges::any_of(record.chains, explains) ||
            has_entry(transaction, id_.slot, record, chain.start))
            return {};
        return "the entries up to " + std::to_string(chain.start.count) +
               " have been removed, or have not come from the other members yet";
    }

    ChainId id_;
    ByteView audit_key_;
    AuditPosition start_;
    AuditPosition position_;
};

} // namespace

std::string follow_entry(AuditPosition& position, const AuditEntry& entry) {
    position = position_after(position, entry);
    const char* how = entry.sequence != position.count         ? " is missing"
                      : !same_bytes(entry.hash, position.hash) ? " has been changed"
                      : entry.event == broken_log_event ? " says that the entries before it had been tampered with"
                                                        : nullptr;
    return how != nullptr ? "entry " + std::to_string(position.count) + how : "";
}

LogVerdict verify_log(Store& store, const Login& reader) {
    LogVerdict verdict{{}, std::vector<AuditChain>(1)};
    for (std::size_t number = 0; number < verdict.chains.size() && verdict.fault.empty(); number++) {
        ChainCheck check({reader.slot, number}, reader.audit_key);
        std::optional<std::string> fault;
        while (!fault) {
            Store::Transaction transaction(store, Store::Access::scan);
            const PartitionRecord record = transaction.partition(reader.slot).value_or(PartitionRecord());
            require(number < record.chains.size(), CKR_DEVICE_ERROR, "the store has just been replaced");
            fault = check.step(transaction, record);
            verdict.chains.resize(record.chains.size());
            verdict.chains[number] = record.chains[number];
        }
        const std::string& member = verdict.chains[number].member;
        if (!fault->empty())
            verdict.fault = (number != 0 ? "in the part from " + in_quotes(member) + ", " : "") + *fault;
    }
    return verdict;
}

} // namespace clhsm::emulator
