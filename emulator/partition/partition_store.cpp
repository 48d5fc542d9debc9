// Keeping a partition in step with the store, which other processes change too.
#include "emulator/objects/rules.h"
#include "emulator/partition/partition.h"
#include "emulator/store/change.h"
#include "host/core/settings.h"
#include "support/patience.h"

namespace clhsm::emulator {
namespace {

bool have_same_credentials(const PartitionRecord& one, const PartitionRecord& other) {
    return std::ranges::equal(one.roles, other.roles, [](const auto& left, const auto& right) {
        return left.first == right.first && left.second.credential == right.second.credential;
    });
}

} // namespace

void Partition::take_policy(const Policy& policy) {
    if (key_policy_.exchange(policy.keys) != policy.keys) rings_.forget_all();
    meter_.set_pace(policy.pace);
}

void Partition::read_record(Store::Transaction& transaction) {
    std::optional<PartitionRecord> current = transaction.partition(slot_);
    if (record_ && !current) transaction.throw_damaged("the record of slot " + std::to_string(slot_) + " is missing");
    if (!current) return;
    {
        const std::lock_guard lock(table_mutex_);
        if (!record_ || !have_same_credentials(*record_, *current)) credentials_version_++;
        record_ = std::move(current);
    }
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
    // These come first, so that a change meanwhile is still to be seen.
    const host::Clock::time_point start = host::Clock::now();
    const std::uint64_t stamp = store_.stamp();
    const std::uint64_t duties = store_.own_duties;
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
    seen_duties_ = duties;
    seen_at_ = start;
}

// CKR_CLHSM_BUSY would have the client make the change again.
void Partition::catch_up_after_change() try { catch_up(); } catch (const StoreIsBusy& busy) {
    throw Error(CKR_DEVICE_ERROR, std::string("the change has been made, but now ") + busy.what());
}

bool Partition::try_catch_up() {
    using namespace std::chrono_literals;
    const auto is_fresh = [&] { return store_.stamp() == seen_stamp_; };
    const auto give_up_for = [&](std::chrono::microseconds pause) {
        next_glance_ = host::Clock::now() + pause;
        return false;
    };
    if (is_fresh()) return true;
    // A thread that is catching up is waited for, since it may be learning that the key has gone.
    std::unique_lock turn(glance_mutex_, std::defer_lock);
    if (!keep_trying(2ms, 20us, [&] { return host::Clock::now() < next_glance_.load() || turn.try_lock(); }))
        return give_up_for(20ms);
    if (!turn) return false;
    if (is_fresh()) return true;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return false;
    const host::Clock::time_point start = host::Clock::now();
    try {
        catch_up(Store::Patience::give_up);
        return true;
    } catch (const StoreIsBusy&) { // so that a writer which never pauses costs the keys' users little
        return give_up_for(
            std::min(20 * std::chrono::ceil<std::chrono::microseconds>(host::Clock::now() - start), 20000us));
    }
}

void Partition::glance_at_store() {
    if (try_catch_up() || !store_.is_served() || store_.last_readable() - seen_at_.load() < std::chrono::seconds(1))
        return;
    const std::lock_guard lock(mutex_);
    catch_up();
}

bool Partition::keep_fresh() {
    const host::Clock::time_point start = host::Clock::now();
    if (store_.stamp() == seen_stamp_) {
        seen_at_ = start;
        return true;
    }
    if (const std::unique_lock lock(mutex_, std::try_to_lock); lock && (sessions_ == 0 || !replica_)) return true;
    return try_catch_up();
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
    catch_up_after_change();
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
