// A partition's life, PINs, sessions and login.
#include "emulator/administration/partitions.h"
#include "emulator/calls/origin.h"
#include "emulator/partition/partition.h"

namespace clhsm::emulator {

Partition::Partition(Appliance& appliance, CK_SLOT_ID slot, std::optional<PartitionRecord> record,
                     HandleSource& handles, PinCounter* pin_counter)
    : store_(appliance.store()),
      slot_(slot),
      meter_(appliance.meter(slot)),
      pins_{pin_counter, appliance.recent_pins()},
      record_(std::move(record)),
      login_{slot, record_ ? record_->serial : Bytes()},
      objects_(handles, rings_) {}

Partition::Summary Partition::summary() {
    const std::lock_guard lock(mutex_);
    Store::Transaction transaction(store_, Store::Access::read);
    // Many programs give up on all slots if one has no answer.
    if (auto found = transaction.partition_as_found(slot_); found && found->is_damaged)
        return {std::move(found), sessions_, writing_sessions_};
    read_record(transaction);
    require(!record_ || !record_->is_deleted, CKR_SLOT_ID_INVALID, "the slot's partition has been deleted");
    Summary summary{record_, sessions_, writing_sessions_};
    if (summary.record && pins_.counter != nullptr) {
        for (auto& [type, role] : summary.record->roles) role.failures = pins_.counter->failures(*summary.record, type);
    }
    return summary;
}

Role Partition::role() const {
    const CK_USER_TYPE role = role_;
    return role == CK_UNAVAILABLE_INFORMATION ? Role() : role;
}

const PartitionRecord& Partition::record() const {
    if (!record_) throw Error(CKR_TOKEN_NOT_RECOGNIZED, "the token is not initialised");
    require(!record_->is_deleted, CKR_DEVICE_REMOVED, "the partition has been deleted");
    return *record_;
}

void Partition::initialize(ByteView so_pin, ByteView label) {
    const std::lock_guard lock(mutex_);
    require(sessions_ == 0, CKR_SESSION_EXISTS, "the token has open sessions");
    // No fresh look here: a caller that last saw an empty slot must not erase what another process has put in it.
    std::optional<Login> replaced;
    if (record_) replaced = authenticate(store_, slot_, CKU_SO, so_pin, pins_);
    initialize_partition(store_, slot_, replaced, so_pin, label);
    catch_up_after_change();
}

void Partition::open_session(const Caller& caller) {
    const std::lock_guard lock(mutex_);
    if (sessions_ == 0) {
        Store::Transaction transaction(store_, Store::Access::read);
        read_record(transaction);
    }
    record();
    require(caller.can_write || role() != CKU_SO, CKR_SESSION_READ_WRITE_SO_EXISTS,
            "the security officer is logged in");
    require(sessions_ < max_sessions, CKR_SESSION_COUNT, "a partition has at most 65,536 sessions for one application");
    sessions_++;
    if (caller.can_write) writing_sessions_++;
}

void Partition::close_session(const Caller& caller) {
    const std::lock_guard lock(mutex_);
    if (caller.can_write) writing_sessions_--;
    if (--sessions_ == 0 && role()) take_role({slot_, login_.serial});
    const std::lock_guard table_lock(table_mutex_);
    objects_.remove_session(caller.session);
}

void Partition::take_role(Login login) {
    replica_.reset();
    const std::lock_guard lock(table_mutex_);
    login_ = std::move(login);
    role_ = login_.role.value_or(CK_UNAVAILABLE_INFORMATION);
    duties_.unlock(login_);
    if (!login_.role) objects_.lock();
}

void Partition::login(CK_USER_TYPE role, ByteView pin) {
    name_of_role(role);
    const std::lock_guard lock(mutex_);
    if (login_.role == role && is_loaded_as_luna()) {
        authenticate(store_, slot_, role, pin, pins_);
        return;
    }
    require(login_.role != role, CKR_USER_ALREADY_LOGGED_IN, "that role is logged in already");
    require(!login_.role, CKR_USER_ANOTHER_ALREADY_LOGGED_IN, "another role is logged in");
    require(role != CKU_SO || sessions_ == writing_sessions_, CKR_SESSION_READ_ONLY_EXISTS,
            "the security officer cannot log in beside a read-only session");

    begin_login(authenticate(store_, slot_, role, pin, pins_));
}

void Partition::begin_login(Login login) {
    if (login.serial != login_.serial) catch_up(); // so that nothing of the slot's earlier partition is left
    take_role(std::move(login));
    try {
        catch_up();
        require(login_.role.has_value(), CKR_DEVICE_ERROR, "another process has just initialised the token again");
        bind_earlier_wrappers();
    } catch (...) {
        take_role({slot_, login_.serial});
        throw;
    }
}

void Partition::confirm_login(ByteView pin) {
    const std::lock_guard lock(mutex_);
    if (!login_.role) throw Error(CKR_USER_NOT_LOGGED_IN, "no one is logged in");
    authenticate(store_, slot_, *login_.role, pin, pins_);
}

void Partition::logout() {
    const std::lock_guard lock(mutex_);
    require(login_.role.has_value(), is_loaded_as_luna() ? CKR_USER_NOT_AUTHORIZED : CKR_USER_NOT_LOGGED_IN,
            "no one is logged in");
    take_role({slot_, login_.serial});
}

void Partition::set_pin(const Caller& caller, CK_USER_TYPE role, ByteView pin) {
    const std::lock_guard lock(mutex_);
    require(caller.can_write || login_.role != CKU_CRYPTO_OFFICER || role != CKU_CRYPTO_USER, CKR_SESSION_READ_ONLY,
            "the session is read-only");
    emulator::set_pin(store_, login_, role, pin);
    if (pins_.counter != nullptr) pins_.counter->unlock_all_clients(record(), role);
}

void Partition::change_pin(const Caller& caller, ByteView old_pin, ByteView new_pin) {
    require(caller.can_write, CKR_SESSION_READ_ONLY, "the session is read-only");
    check_pin_size(new_pin);
    const std::lock_guard lock(mutex_);
    change_own_pin(store_, authenticate(store_, slot_, login_.role.value_or(CKU_USER), old_pin, pins_), new_pin);
    if (login_.role) catch_up_after_change(); // for the new ticket
}

} // namespace clhsm::emulator
