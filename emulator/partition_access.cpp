// A partition's life, PINs, sessions and login.
#include "emulator/partition.h"
#include "support/text.h"

namespace clhsm::emulator {
namespace {

Bytes credential_context(const PartitionRecord& partition, CK_USER_TYPE role) {
    return join({bytes_of("clhsm credential"), partition.serial, bytes_of_value(role)});
}

void check_new_pin(ByteView pin) {
    require(pin.size() >= min_pin_size && pin.size() <= max_pin_size, CKR_PIN_LEN_RANGE, "a PIN has 4 to 255 bytes");
}

} // namespace

Partition::Partition(Store& store, CK_SLOT_ID slot, HandleSource& handles)
    : store_(store), slot_(slot), objects_(handles) {
    record_ = Store::Transaction(store_, Store::Access::read).partition(slot_);
}

Partition::Summary Partition::summary() {
    const std::lock_guard lock(mutex_);
    Store::Transaction transaction(store_, Store::Access::read);
    refresh(transaction);
    return {record_, transaction.credential(slot_, CKU_USER).has_value(), sessions_, writing_sessions_};
}

std::optional<CK_USER_TYPE> Partition::role() const {
    const std::shared_lock lock(mutex_);
    return role_;
}

const PartitionRecord& Partition::record() const {
    if (!record_) throw Error(CKR_TOKEN_NOT_RECOGNIZED, "the token is not initialised");
    return *record_;
}

void Partition::initialize(ByteView so_pin, ByteView label) {
    const std::lock_guard lock(mutex_);
    require(sessions_ == 0, CKR_SESSION_EXISTS, "the token has open sessions");
    // No refresh here: a caller that last saw an empty slot must not erase what another process has put in it.
    const std::optional<PartitionRecord> seen = record_;
    if (seen) {
        authenticate(CKU_SO, so_pin);
    } else {
        check_new_pin(so_pin);
    }

    Bytes serial(8);
    Secret key(sealing_key_size);
    host::fill_random(serial);
    host::fill_random(key);
    const PartitionRecord fresh{to_bytes(label), to_bytes(bytes_of(to_hex(serial)))};
    const Credential credential = Credential::create(so_pin, credential_context(fresh, CKU_SO), key);

    Store::Transaction transaction(store_, Store::Access::write);
    const std::optional<PartitionRecord> current = transaction.partition(slot_);
    require(!current || (seen && seen->serial == current->serial), CKR_DEVICE_ERROR,
            "another process has just initialised this slot; list the slots again");
    transaction.reset_partition(slot_, fresh);
    transaction.put_credential(slot_, CKU_SO, credential);
    transaction.commit();
    objects_.remove_if([](const ObjectTable::Entry& /*entry*/) { return true; });
    loaded_generation_.reset();
    record_ = fresh;
}

void Partition::open_session(const Caller& caller) {
    const std::lock_guard lock(mutex_);
    if (sessions_ == 0) {
        Store::Transaction transaction(store_, Store::Access::read);
        refresh(transaction);
    }
    record();
    require(caller.can_write || role_ != CKU_SO, CKR_SESSION_READ_WRITE_SO_EXISTS, "the security officer is logged in");
    require(sessions_ < max_sessions, CKR_SESSION_COUNT, "a partition has at most 65,536 sessions in one process");
    sessions_++;
    if (caller.can_write) writing_sessions_++;
}

void Partition::close_session(const Caller& caller) {
    const std::lock_guard lock(mutex_);
    objects_.remove_if([&](const ObjectTable::Entry& entry) { return entry.session == caller.session; });
    if (caller.can_write) writing_sessions_--;
    if (--sessions_ == 0) forget_login();
}

Secret Partition::authenticate(CK_USER_TYPE role, ByteView pin) {
    std::optional<Credential> credential;
    {
        Store::Transaction transaction(store_, Store::Access::read);
        refresh(transaction);
        credential = transaction.credential(slot_, role);
    }
    if (!credential) throw Error(CKR_USER_PIN_NOT_INITIALIZED, "the user's PIN has not been set");
    std::optional<Secret> key;
    if (pin.size() >= min_pin_size && pin.size() <= max_pin_size)
        key = credential->open(pin, credential_context(record(), role));
    if (!key) throw Error(CKR_PIN_INCORRECT, "the PIN is wrong");
    return std::move(*key);
}

void Partition::login(CK_USER_TYPE role, ByteView pin) {
    require(role != CKU_CONTEXT_SPECIFIC, CKR_OPERATION_NOT_INITIALIZED, "no key asks for a login of its own");
    require(role == CKU_SO || role == CKU_USER, CKR_USER_TYPE_INVALID, "the roles are CKU_SO and CKU_USER");
    const std::lock_guard lock(mutex_);
    require(role_ != role, CKR_USER_ALREADY_LOGGED_IN, "that role is logged in already");
    require(!role_, CKR_USER_ANOTHER_ALREADY_LOGGED_IN, "the other role is logged in");
    require(role != CKU_SO || sessions_ == writing_sessions_, CKR_SESSION_READ_ONLY_EXISTS,
            "the security officer cannot log in beside a read-only session");

    key_ = authenticate(role, pin);
    role_ = role;
    loaded_generation_.reset();
    try {
        Store::Transaction transaction(store_, Store::Access::read);
        refresh(transaction);
        require(role_.has_value(), CKR_DEVICE_ERROR, "another process has just initialised the token again");
    } catch (...) {
        forget_login();
        throw;
    }
}

void Partition::logout() {
    const std::lock_guard lock(mutex_);
    require(role_.has_value(), CKR_USER_NOT_LOGGED_IN, "no one is logged in");
    forget_login();
}

void Partition::forget_login() {
    role_.reset();
    key_ = Secret();
    objects_.lock();
}

void Partition::store_pin(CK_USER_TYPE role, ByteView pin, ByteView key) {
    const Credential credential = Credential::create(pin, credential_context(record(), role), key);
    write([&](Store::Transaction& transaction) { transaction.put_credential(slot_, role, credential); });
}

void Partition::initialize_user_pin(ByteView pin) {
    const std::lock_guard lock(mutex_);
    require(role_ == CKU_SO, CKR_USER_NOT_LOGGED_IN, "the security officer must be logged in");
    check_new_pin(pin);
    store_pin(CKU_USER, pin, key_);
}

void Partition::change_pin(const Caller& caller, ByteView old_pin, ByteView new_pin) {
    require(caller.can_write, CKR_SESSION_READ_ONLY, "the session is read-only");
    check_new_pin(new_pin);
    const std::lock_guard lock(mutex_);
    const CK_USER_TYPE role = role_.value_or(CKU_USER);
    store_pin(role, new_pin, authenticate(role, old_pin));
}

} // namespace clhsm::emulator
