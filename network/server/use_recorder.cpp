#include "network/server/use_recorder.h"

#include "emulator/audit/log.h"
#include "emulator/partition/counts.h"
#include "network/server/log.h"
#include "support/text.h"

namespace clhsm::server {

using emulator::Store;

UseRecorder::UseRecorder(emulator::Appliance& appliance, LogExchange& exchange, Periodic::Pause period,
                         const IdleWatch& idle)
    : appliance_(appliance), exchange_(exchange) {
    thread_.emplace([this, period, &idle] {
        step();
        return idle.pause_for(period);
    });
}

void UseRecorder::report(Gauges& gauges) {
    const std::lock_guard lock(mutex_);
    gauges.partitions = facts_;
    gauges.is_store_writable = is_writable_;
}

void UseRecorder::step() try {
    Store& store = appliance_.store();
    if (store.is_stuck()) return;
    const auto records = Store::Transaction(store, Store::Access::read).partitions();
    save(records);
    if (const std::uint64_t stamp = store.stamp(); stamp != stamp_) {
        read();
        stamp_ = stamp;
    }
} catch (const std::exception&) { // the store's monitor says why
}

void UseRecorder::save(const std::map<CK_SLOT_ID, emulator::PartitionRecord>& records) {
    auto theirs = exchange_.take_uses();
    for (const auto& [slot, record] : records) {
        emulator::Meter& meter = appliance_.meter(slot);
        if (record.is_deleted || record.is_damaged || (theirs[slot].empty() && !meter.has_key_uses())) continue;
        try {
            save_counts(appliance_.store(), {slot, record.serial}, meter, Store::Patience::wait, theirs[slot]);
            is_writable_ = true;
            last_fault_.clear();
        } catch (const emulator::Error& error) {
            if (error.code() != CKR_DEVICE_MEMORY && error.code() != CKR_TOKEN_WRITE_PROTECTED) continue;
            is_writable_ = false;
            if (std::exchange(last_fault_, error.what()) != error.what())
                log(Level::error, "not-saved", {{"reason", error.what()}});
        }
    }
}

void UseRecorder::read() {
    auto facts = std::make_shared<std::vector<PartitionFacts>>();
    Store::Transaction transaction(appliance_.store(), Store::Access::read);
    for (const auto& [slot, record] : transaction.partitions()) {
        if (record.is_deleted || record.is_damaged) continue;
        PartitionFacts& own = facts->emplace_back();
        own = {slot, printable(text_of(record.label)),  record.audit_entries(), false,
               {},   summed(transaction.key_uses(slot))};
        transaction.each_event(slot, emulator::broken_log_event,
                               [&](const emulator::AuditEntry& /*entry*/) { own.has_broken_log = true; });
        for (const emulator::RoleName& role : emulator::all_roles) {
            if (record.roles.contains(role.type)) own.locks[std::string(role.word)] = record.is_locked(role.type);
        }
    }
    const std::lock_guard lock(mutex_);
    facts_ = std::move(facts);
}

} // namespace clhsm::server
