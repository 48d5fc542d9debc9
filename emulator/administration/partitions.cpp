#include "emulator/administration/partitions.h"

#include "emulator/audit/log.h"
#include "emulator/objects/strict.h"
#include "support/text.h"

namespace clhsm::emulator {
namespace {

void require_so(const Login& login) {
    require(login.role == CKU_SO, CKR_USER_NOT_LOGGED_IN, "the security officer must be logged in");
}

// Returns the role's word.
std::string require_authority_over(const Login& login, CK_USER_TYPE role) {
    std::string word(name_of_role(role).word);
    require(role != CKU_SO, CKR_USER_TYPE_INVALID, "the security officer's PIN changes only with the old one");
    if (!is_under_officer(role) || login.role != CKU_CRYPTO_OFFICER) require_so(login);
    return word;
}

RoleRecord& existing_role(Change& change, CK_USER_TYPE role) {
    const auto found = change.record().roles.find(role);
    require(found != change.record().roles.end(), CKR_USER_PIN_NOT_INITIALIZED, "that role has no PIN");
    return found->second;
}

// Returns what the audit log adds.
std::string replace_credential(Change& change, CK_USER_TYPE role, Credential credential, OldPin old) {
    if (old == OldPin::ends) {
        change.record().roles[role] = {std::move(credential)};
        return {};
    }
    RoleRecord& present = existing_role(change, role);
    require(!present.old_credential, CKR_FUNCTION_REJECTED,
            "the role still has an old PIN; run `clhsm pin retire` first");
    credential.ticket_key = to_bytes(ticket_key_of(present.credential));
    present = {std::move(credential), 0, present.credential};
    return " old=kept";
}

} // namespace

void initialize_partition(Store& store, CK_SLOT_ID slot, const std::optional<Login>& replaced, ByteView so_pin,
                          ByteView label) {
    check_pin_size(so_pin);
    Bytes serial(8);
    Secret key(sealing_key_size);
    host::fill_random(serial);
    host::fill_random(key);
    const Login login = Login::holding(slot, bytes_of(to_hex(serial)), CKU_SO, key);
    const Credential credential = login.credential_for(CKU_SO, so_pin);

    Change change(store, login, replaced);
    change.record().label = to_bytes(label);
    change.record().roles[CKU_SO] = {credential};
    change.log(replaced ? "partition-erased" : "partition-created",
               in_quotes(text_of(label)) + " serial=" + to_hex(serial));
    change.commit();
}

void set_pin(Store& store, const Login& login, CK_USER_TYPE role, ByteView pin, OldPin old) {
    const std::string word = require_authority_over(login, role);
    check_pin_size(pin);
    const Credential credential = login.credential_for(role, pin);
    Change change(store, login);
    change.log("pin-set", word + replace_credential(change, role, credential, old));
    change.commit();
}

void unlock_role(Store& store, const Login& login, CK_USER_TYPE role) {
    const std::string word = require_authority_over(login, role);
    Change change(store, login);
    existing_role(change, role).failures = 0;
    change.log("unlocked", word);
    change.commit();
}

void remove_role(Store& store, const Login& login, CK_USER_TYPE role) {
    const std::string word = require_authority_over(login, role);
    Change change(store, login);
    existing_role(change, role);
    change.record().roles.erase(role);
    change.log("pin-removed", word);
    change.commit();
}

void change_own_pin(Store& store, const Login& login, ByteView pin, OldPin old) {
    const CK_USER_TYPE role = login.role.value();
    check_pin_size(pin);
    const Credential credential = login.credential_for(role, pin);
    Change change(store, login);
    existing_role(change, role);
    change.log("pin-changed", std::string(trim(replace_credential(change, role, credential, old))));
    change.commit();
}

void retire_old_pin(Store& store, const Login& login, CK_USER_TYPE role) {
    if (login.role != role) require_authority_over(login, role);
    Change change(store, login);
    require(std::exchange(existing_role(change, role).old_credential, std::nullopt).has_value(), CKR_FUNCTION_REJECTED,
            "the role has no old PIN");
    change.log("pin-retired", std::string(name_of_role(role).word));
    change.commit();
}

void prune_log(Store& store, const Login& login, const std::vector<AuditPosition>& starts, const std::string& note) {
    require(login.role == CKU_AUDIT || login.role == CKU_SO, CKR_USER_NOT_LOGGED_IN,
            "only the auditor and the security officer prune the audit log");
    store.refuse_if_follower();
    Change change(store, login);
    std::vector<AuditChain>& chains = change.record().chains;
    std::uint64_t removed = 0;
    for (std::size_t number = 0; number < std::min(starts.size(), chains.size()); number++) {
        AuditChain& chain = chains[number];
        if (starts[number].count <= chain.start.count) continue;
        require(has_entry(change.transaction(), {login.slot, number}, chain, starts[number]), CKR_FUNCTION_FAILED,
                "the audit log is no longer the one that was archived, and is left as it is");
        removed += starts[number].count - std::exchange(chain.start, starts[number]).count;
        chain.start_signature = signature_of_pruning(chain.start, login.audit_key);
        change.transaction().prune_entries({login.slot, number}, chain.start.count);
    }
    change.log("log-pruned", "entries=" + std::to_string(removed) + " " + printable(note.substr(0, 1024)));
    change.commit();
}

std::string describe_policy(const Policy& policy) {
    return std::string("strict=") + (policy.keys == KeyPolicy::strict ? "on" : "off") +
           " pace=" + (policy.pace == Pace::luna_5g ? "luna-5g" : "off") +
           " attempts=" + std::to_string(policy.login_attempts) +
           " open=" + (policy.keys == KeyPolicy::open ? "on" : "off");
}

void change_policy(Store& store, const Login& login, const std::function<void(Policy&)>& edit) {
    require_so(login);
    Change change(store, login);
    PartitionRecord& record = change.record();
    const Policy old = record.policy;
    const std::uint64_t before = old.login_attempts;
    edit(record.policy);
    require(record.policy.login_attempts >= 1 && record.policy.login_attempts <= most_login_attempts, CKR_ARGUMENTS_BAD,
            "the attempts must be from 1 to 100");
    // A new limit neither locks a role out nor lets one back in.
    const std::uint64_t limit = record.policy.login_attempts;
    for (auto& entry : record.roles) {
        std::uint64_t& failures = entry.second.failures;
        failures = failures >= before ? limit : std::min(failures, limit - 1);
    }
    change.log("policy-changed", describe_policy(record.policy) + " was " + describe_policy(old));
    change.commit();
}

void rename_partition(Store& store, const Login& login, ByteView label) {
    require_so(login);
    Change change(store, login);
    const Bytes old = std::exchange(change.record().label, to_bytes(label));
    change.log("partition-renamed", in_quotes(text_of(label)) + " was " + in_quotes(text_of(old)));
    change.commit();
}

void delete_partition(Store& store, const Login& login) {
    Login keyless = login; // so that a broken seal does not stand in the way
    keyless.partition_key.clear();
    Change change(store, keyless);
    PartitionRecord& record = change.record();
    if (!record.is_locked(CKU_SO)) require_so(login);
    change.remove_all();
    record.roles.clear();
    record.is_deleted = true;
    change.log("partition-deleted", in_quotes(text_of(record.label)));
    change.commit();
}

void delete_damaged_partition(Store& store, CK_SLOT_ID slot) {
    Store::Transaction transaction(store, Store::Access::write);
    const std::optional<PartitionRecord> found = transaction.partition_as_found(slot);
    require(found && found->is_damaged, CKR_USER_NOT_LOGGED_IN, "the security officer must be logged in");
    PartitionRecord record;
    record.label = found->label;
    record.is_deleted = true;
    // Its other chains can no longer be found, and the members send them again.
    transaction.each_entry({slot}, 0, most_stored_number,
                           [&](const AuditEntry& entry) { record.own_chain().end = position_of(entry); });
    add_new_state(transaction, slot);
    append_event(transaction, slot, record, "partition-deleted", in_quotes(text_of(record.label)) + " damaged");
    transaction.remove_objects(slot);
    transaction.put_partition(slot, record);
    transaction.commit();
}

void set_trust(Store& store, const Login& login, std::uint64_t object_id, const Attributes& as_last_seen,
               bool is_trusted) {
    require_so(login);
    Change change(store, login);
    Attributes object = change.read(object_id, as_last_seen);
    require(object.has(CKA_TRUSTED), CKR_ATTRIBUTE_TYPE_INVALID,
            "only a public key, a secret key or a certificate can be trusted");
    require(!is_trusted || !is_readable(object), CKR_ACTION_PROHIBITED,
            "a key whose value can be read cannot be trusted");
    object.set_flag(CKA_TRUSTED, is_trusted);
    // This reaches its copies, and the private half of a pair.
    if (is_trusted && wraps(object)) change.add_duties(object, Duty::wrapping);
    change.replace(object_id, object);
    change.log(is_trusted ? "object-trusted" : "object-distrusted", object);
    change.commit();
}

} // namespace clhsm::emulator
