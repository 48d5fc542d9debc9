#include "emulator/store/login.h"

#include "emulator/store/change.h"
#include "host/crypto/mac.h"

namespace clhsm::emulator {
namespace {

Bytes credential_context(ByteView serial, CK_USER_TYPE role) {
    return join({bytes_of("clhsm credential"), serial, bytes_of_value(role)});
}

void require_usable(const PartitionRecord& record, CK_USER_TYPE role) {
    const std::string title(name_of_role(role).title);
    if (!record.roles.contains(role))
        throw Error(CKR_USER_PIN_NOT_INITIALIZED, "the " + title + "'s PIN has not been set");
    if (record.is_locked(role)) {
        throw Error(CKR_PIN_LOCKED, "the " + title + " is locked out after too many wrong PINs" +
                                        (role == CKU_SO ? "" : "; the security officer can run `clhsm pin unlock`"));
    }
}

PartitionRecord read_usable(Store& store, CK_SLOT_ID slot, CK_USER_TYPE role) {
    std::optional<PartitionRecord> record = Store::Transaction(store, Store::Access::read).partition(slot);
    if (!record || record->is_deleted) throw Error(CKR_TOKEN_NOT_RECOGNIZED, "the token is not initialised");
    require_usable(*record, role);
    return std::move(*record);
}

// The lock is checked again within the write, so that guesses made at the same time get no more answers than
// guesses made in turn. Returns how many tries are left.
std::uint64_t record_attempt(Store& store, const Login& actor, CK_USER_TYPE role) {
    Change change(store, actor);
    PartitionRecord& record = change.record();
    require_usable(record, role);
    std::uint64_t& failures = record.roles.at(role).failures;
    const std::string word(name_of_role(role).word);
    if (actor.role) {
        change.log("login-recovered", "after " + std::to_string(std::exchange(failures, 0)) + " wrong PINs");
    } else {
        failures++;
        change.log(record.is_locked(role) ? "locked-out" : "login-failed", word);
    }
    change.commit();
    return record.policy.login_attempts - failures;
}

bool is_unwritable(const Error& error) {
    return error.code() == CKR_DEVICE_MEMORY || error.code() == CKR_TOKEN_WRITE_PROTECTED;
}

} // namespace

void check_pin_size(ByteView pin) {
    require(pin.size() >= min_pin_size && pin.size() <= max_pin_size, CKR_PIN_LEN_RANGE, "a PIN has 4 to 255 bytes");
}

Secret subkey(ByteView key, std::string_view purpose) {
    return host::Mac(host::Hash::sha256, key).update(bytes_of(purpose)).finish();
}

Login Login::holding(CK_SLOT_ID slot, ByteView serial, CK_USER_TYPE role, ByteView key) {
    if (role == CKU_AUDIT) return {slot, to_bytes(serial), role, {}, to_secret(key)};
    return {slot, to_bytes(serial), role, to_secret(key), subkey(key, "audit")};
}

Credential Login::credential_for(CK_USER_TYPE holder, ByteView pin, std::uint64_t cost) const {
    check_pin_size(pin);
    return Credential::create(pin, credential_context(serial, holder), holder == CKU_AUDIT ? audit_key : partition_key,
                              cost);
}

std::optional<Login> try_pin(CK_SLOT_ID slot, const PartitionRecord& record, CK_USER_TYPE role, ByteView pin) {
    const auto found = record.roles.find(role);
    if (found == record.roles.end() || pin.size() < min_pin_size) return std::nullopt;
    const std::optional<Secret> key = found->second.credential.open(pin, credential_context(record.serial, role));
    if (!key) return std::nullopt;
    return Login::holding(slot, record.serial, role, *key);
}

// An attempt is counted after it is judged and before it is answered. Counting it first would let a process that is
// killed while it logs in, with the right PIN, lock its role out.
Login authenticate(Store& store, CK_SLOT_ID slot, CK_USER_TYPE role, ByteView pin) {
    PartitionRecord record = read_usable(store, slot, role);
    std::optional<Login> login;
    for (Credential tried; tried != record.roles.at(role).credential; record = read_usable(store, slot, role)) {
        tried = record.roles.at(role).credential;
        login = try_pin(slot, record, role, pin);
    }
    if (login && record.roles.at(role).failures == 0) return std::move(*login);

    std::string outcome;
    try {
        const std::uint64_t left = record_attempt(store, login.value_or(Login{slot, record.serial}), role);
        outcome = left == 0 ? ", and the " + std::string(name_of_role(role).title) + " is now locked out"
                            : "; tries left: " + std::to_string(left);
    } catch (const Error& error) {
        if (!is_unwritable(error)) throw; // a full disk must not keep the keys from those who know the PIN
    }
    if (!login) throw Error(CKR_PIN_INCORRECT, "the PIN is wrong" + outcome);
    return std::move(*login);
}

} // namespace clhsm::emulator
