// Keeping a partition in step with the store, which other processes change too.
#include "emulator/objects/rules.h"
#include "emulator/partition.h"
#include "emulator/store/change.h"
#include "host/settings.h"

namespace clhsm::emulator {

void Partition::take_policy(const Policy& policy) {
    if (key_policy_.exchange(policy.keys) != policy.keys) rings_.forget_all();
    meter_.set_pace(policy.pace);
}

void Partition::read_record(Store::Transaction& transaction) {
    std::optional<PartitionRecord> current = transaction.partition(slot_);
    if (record_ && !current) transaction.throw_damaged("the record of slot " + std::to_string(slot_) + " is missing");
    record_ = std::move(current);
    if (!record_) return;
    if (record_->is_deleted || record_->serial != login_.serial) { // its key is gone
        take_role({slot_, record_->serial});
        const std::lock_guard lock(table_mutex_);
        objects_.remove_if([](const ObjectTable::Entry& /*entry*/) { return true; });
        duties_ = {};
    }
    // With a login, the policy counts only once its seal has been checked.
    if (login_.role) return;
    take_policy(record_->policy);
}

void Partition::catch_up(Store::Patience patience) {
    Replica::Update update;
    const std::uint64_t stamp = store_.stamp(); // first, so that a change meanwhile is still to be seen
    {
        Store::Transaction transaction(store_, Store::Access::read, patience);
        read_record(transaction);
        if (!replica_) replica_.emplace(login_);
        update = replica_->catch_up(transaction, record());
    }
    take_policy(record().policy);

    if (update.is_whole || !update.objects.empty() || !update.removed.empty()) {
        const auto records = std::stable_partition(update.objects.begin(), update.objects.end(),
                                                   [](const auto& stored) { return !is_duty_record(stored.second); });
        if (records != update.objects.end()) {
            const std::lock_guard lock(table_mutex_);
            for (auto at = records; at != update.objects.end(); ++at) duties_.take_record(at->second);
            update.objects.erase(records, update.objects.end());
            rings_.forget_all();
        }
        // The security officer holds the key only to seal with it.
        if (!uses_keys(login_.role)) {
            std::erase_if(update.objects, [](const auto& stored) { return stored.second.flag(CKA_PRIVATE); });
            for (auto& stored : update.objects) stored.second = without_secrets(stored.second);
        }
        const std::lock_guard lock(table_mutex_);
        if (update.is_whole) { // in the order of their ids
            objects_.remove_if([&](const ObjectTable::Entry& entry) {
                const auto found =
                    std::partition_point(update.objects.begin(), update.objects.end(),
                                         [&](const auto& stored) { return stored.first < entry.stored_id; });
                return entry.stored_id != 0 && (found == update.objects.end() || found->first != entry.stored_id);
            });
        }
        for (const std::uint64_t id : update.removed) objects_.remove(objects_.handle_of(id));
        for (auto& [id, object] : update.objects) objects_.put_stored(id, std::move(object));
    }
    seen_stamp_ = stamp;
}

void Partition::glance_at_store() {
    if (store_.stamp() == seen_stamp_) return;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    try {
        if (lock) catch_up(Store::Patience::give_up);
    } catch (const StoreIsBusy&) {
        return; // the next call looks again
    }
}

KeyPolicy Partition::key_policy() {
    glance_at_store();
    return key_policy_;
}

void Partition::change_store(const std::function<void(Change&)>& write) {
    try {
        Change change(store_, login_);
        write(change);
        change.commit();
    } catch (const Error& error) {
        if (error.code() == CKR_DEVICE_REMOVED || error.code() == CKR_OBJECT_HANDLE_INVALID) catch_up();
        throw;
    }
    catch_up();
}

void Partition::log(std::string_view event, const Attributes& object, std::string_view more) {
    const std::lock_guard lock(mutex_);
    require(login_.role || !object.flag(CKA_PRIVATE), CKR_USER_NOT_LOGGED_IN, "no one is logged in");
    change_store([&](Change& change) { change.log(event, object, more); });
}

void Partition::count(CK_FLAGS use, std::uint64_t items) {
    meter_.count(use, items);
    if (meter_.is_due()) save_counts(Store::Patience::give_up);
}

void Partition::save_counts(Store::Patience patience) noexcept {
    Counts counts;
    try {
        std::unique_lock lock(mutex_, std::defer_lock);
        if (patience == Store::Patience::wait) lock.lock();
        if (!lock && !lock.try_lock()) return;
        counts = meter_.take();
        if (counts.empty()) return;
        Change change(store_, login_, patience);
        for (const auto& [use, items] : counts) change.record().counts[use] += items;
        change.commit();
    } catch (const std::exception& error) {
        host::log_if_enabled(error.what());
        for (const auto& [use, items] : counts) meter_.count(use, items);
    }
}

} // namespace clhsm::emulator
