#include "emulator/store/login.h"

#include "emulator/store/change.h"
#include "emulator/store/recent_pins.h"
#include "host/core/settings.h"
#include "host/crypto/mac.h"
#include "support/text.h"

#include <thread>

namespace clhsm::emulator {
namespace {

Bytes credential_context(ByteView serial, CK_USER_TYPE role) {
    return join({bytes_of("clhsm credential"), serial, bytes_of_value(role)});
}

void require_usable(const PartitionRecord& record, CK_USER_TYPE role, bool is_for_client = false) {
    const std::string title(name_of_role(role).title);
    if (!record.roles.contains(role))
        throw Error(CKR_USER_PIN_NOT_INITIALIZED, "the " + title + "'s PIN has not been set");
    if (!record.is_locked(role)) return;
    const char* remedy = is_for_client    ? " for this client; run `clhsm client unlock` on a member"
                         : role == CKU_SO ? ""
                                          : "; the security officer can run `clhsm pin unlock`";
    throw Error(CKR_PIN_LOCKED, "the " + title + " is locked out after too many wrong PINs" + remedy);
}

PartitionRecord read_usable(Store& store, CK_SLOT_ID slot, CK_USER_TYPE role, PinCounter* counter) {
    std::optional<PartitionRecord> record = Store::Transaction(store, Store::Access::read).partition(slot);
    if (!record || record->is_deleted) throw Error(CKR_TOKEN_NOT_RECOGNIZED, "the token is not initialised");
    if (const auto found = record->roles.find(role); found != record->roles.end()) {
        std::uint64_t& failures = found->second.failures;
        failures = counter != nullptr ? counter->failures(*record, role)
                                      : failures + store.unsaved_failures(slot, role, record->generation, 0);
    }
    require_usable(*record, role, counter != nullptr);
    return std::move(*record);
}

[[noreturn]] void throw_wrong_pin(CK_USER_TYPE role, std::uint64_t left) {
    throw Error(
        CKR_PIN_INCORRECT,
        "the PIN is wrong" + (left == 0 ? ", and the " + std::string(name_of_role(role).title) + " is now locked out"
                                        : "; tries left: " + std::to_string(left)));
}

// `before` counts the wrong PINs before this one.
void log_attempt(Change& change, CK_USER_TYPE role, bool is_right, std::uint64_t before) {
    if (is_right) return change.log("login-recovered", "after " + std::to_string(before) + " wrong PINs");
    change.log(before + 1 >= change.record().policy.login_attempts ? "locked-out" : "login-failed",
               std::string(name_of_role(role).word));
}

// The lock is checked again within the write, so that guesses made at the same time get no more answers than
// guesses made in turn. Returns how many tries are left.
std::uint64_t record_attempt(Store& store, const Login& actor, CK_USER_TYPE role) {
    Change change(store, actor);
    PartitionRecord& record = change.record();
    require_usable(record, role);
    std::uint64_t& failures = record.roles.at(role).failures;
    log_attempt(change, role, actor.role.has_value(), std::exchange(failures, actor.role ? 0 : failures + 1));
    change.commit();
    return record.policy.login_attempts - failures;
}

bool is_unwritable(const Error& error) {
    return error.code() == CKR_DEVICE_MEMORY || error.code() == CKR_TOKEN_WRITE_PROTECTED ||
           error.code() == CKR_CLHSM_BUSY;
}

// Where the store cannot count it, this process does. Another process would start again from the store's count, so the
// answer is slow too.
[[noreturn]] void refuse_wrong_pin(Store& store, CK_SLOT_ID slot, const PartitionRecord& record, CK_USER_TYPE role) {
    std::uint64_t left = 0;
    try {
        left = record_attempt(store, Login{slot, record.serial}, role);
    } catch (const Error& error) {
        if (error.code() == CKR_PIN_LOCKED) throw;
        store.unsaved_failures(slot, role, record.generation, 1);
        std::this_thread::sleep_for(std::chrono::seconds(1));
        if (!is_unwritable(error)) throw;
        left = record.policy.login_attempts - record.roles.at(role).failures - 1;
    }
    throw_wrong_pin(role, left);
}

Login settle_in_store(Store& store, CK_SLOT_ID slot, const PartitionRecord& record, CK_USER_TYPE role,
                      std::optional<Login> login) {
    if (!login) refuse_wrong_pin(store, slot, record, role);
    try {
        if (record.roles.at(role).failures != 0) record_attempt(store, *login, role);
    } catch (const Error& error) {
        if (!is_unwritable(error)) throw; // a full disk must not keep the keys from those who know the PIN
    }
    store.forget_unsaved_failures(slot, role);
    return std::move(*login);
}

Login settle_with(PinCounter& counter, Store& store, CK_SLOT_ID slot, PartitionRecord record, CK_USER_TYPE role,
                  std::optional<Login> login) {
    const std::uint64_t before = record.roles.at(role).failures = counter.count(record, role, login);
    require_usable(record, role, true);
    if (login && before == 0) return std::move(*login);

    try {
        Change change(store, login.value_or(Login{slot, record.serial}));
        log_attempt(change, role, login.has_value(), before);
        change.commit();
    } catch (const Error& error) {
        if (!is_unwritable(error)) throw;
    }
    if (!login) throw_wrong_pin(role, record.policy.login_attempts - before - 1);
    return std::move(*login);
}

// A member of a group gets it from the primary. Wherever it cannot be written, the next login tries again.
void strengthen(Store& store, const Login& login, const Credential& weak, ByteView pin) try {
    if (weak.cost != Credential::format_1_pin_cost || login.is_by_old_pin || store.is_follower()) return;
    const CK_USER_TYPE role = login.role.value();
    Credential strong = login.credential_for(role, pin);
    strong.ticket_key = to_bytes(ticket_key_of(weak));
    Change change(store, login);
    const auto found = change.record().roles.find(role);
    if (found == change.record().roles.end() || found->second.credential != weak) return;
    found->second.credential = std::move(strong);
    change.log("pin-strengthened");
    change.commit_as_incidental();
} catch (const Error& error) {
    host::log_if_enabled(error.what());
}

} // namespace

void check_pin_size(ByteView pin) {
    require(characters_in(text_of(pin)) >= min_pin_size && pin.size() <= max_pin_size, CKR_PIN_LEN_RANGE,
            "a new PIN has at least 8 characters, and at most 255 bytes");
}

Secret subkey(ByteView key, std::string_view purpose) {
    return host::Mac(host::Hash::sha256, key).update(bytes_of(purpose)).finish();
}

Secret ticket_key_of(const Credential& credential) {
    return credential.ticket_key.empty() ? subkey(credential.sealed_key, "ticket") : to_secret(credential.ticket_key);
}

Login Login::holding(CK_SLOT_ID slot, ByteView serial, CK_USER_TYPE role, ByteView key) {
    if (role == CKU_AUDIT) return {slot, to_bytes(serial), role, {}, to_secret(key)};
    return {slot, to_bytes(serial), role, to_secret(key), subkey(key, "audit")};
}

Credential Login::credential_for(CK_USER_TYPE holder, ByteView pin, std::uint64_t cost) const {
    return Credential::create(pin, credential_context(serial, holder), holder == CKU_AUDIT ? audit_key : partition_key,
                              cost);
}

std::optional<Login> try_pin(CK_SLOT_ID slot, const PartitionRecord& record, CK_USER_TYPE role, ByteView pin) {
    const auto found = record.roles.find(role);
    if (found == record.roles.end() || pin.empty()) return std::nullopt;
    const RoleRecord& holder = found->second;
    const Bytes context = credential_context(record.serial, role);
    std::optional<Secret> key = holder.credential.open(pin, context);
    const bool is_old = !key && holder.old_credential;
    if (is_old) key = holder.old_credential->open(pin, context);
    if (!key) return std::nullopt;
    Login login = Login::holding(slot, record.serial, role, *key);
    login.is_by_old_pin = is_old;
    return login;
}

// An attempt is counted after it is judged and before it is answered. Counting it first would let a process that is
// killed while it logs in, with the right PIN, lock its role out.
Login authenticate(Store& store, CK_SLOT_ID slot, CK_USER_TYPE role, ByteView pin, PinHelpers helpers) {
    PinCounter* const counter = helpers.counter;
    PartitionRecord record = read_usable(store, slot, role, counter);
    std::optional<Login> judged;
    const auto credentials = [&] {
        return std::pair(record.roles.at(role).credential, record.roles.at(role).old_credential);
    };
    for (decltype(credentials()) tried; tried != credentials(); record = read_usable(store, slot, role, counter)) {
        tried = credentials();
        judged = helpers.recent != nullptr ? helpers.recent->try_pin(slot, record, role, pin)
                                           : try_pin(slot, record, role, pin);
    }
    Login login = counter != nullptr ? settle_with(*counter, store, slot, record, role, std::move(judged))
                                     : settle_in_store(store, slot, record, role, std::move(judged));
    strengthen(store, login, record.roles.at(role).credential, pin);
    return login;
}

} // namespace clhsm::emulator
