#include "emulator/store/change.h"

#include "emulator/audit/actor.h"
#include "emulator/audit/log.h"
#include "emulator/objects/description.h"
#include "emulator/store/replica.h"

#include <ctime>

namespace clhsm::emulator {
namespace {

// A process that has missed more than this reads the whole partition again.
constexpr std::size_t remembered_removals = 128;

} // namespace

std::uint64_t random_number() {
    std::uint64_t number = 0;
    host::fill_random({reinterpret_cast<std::uint8_t*>(&number), sizeof number});
    return number;
}

std::uint64_t PartitionRecord::own_counter() {
    if (counter == 0) counter = random_number();
    return counter;
}

void add_new_state(Store::Transaction& transaction, CK_SLOT_ID slot) {
    transaction.add_states(slot, std::array{random_number()});
}

Change::Change(Store& store, const Login& login, Store::Patience patience)
    : store_(store), transaction_(store, Store::Access::write, patience), login_(login), codec_(login) {
    std::optional<PartitionRecord> current = transaction_.partition(login.slot);
    if (!current || current->is_deleted || current->serial != login.serial)
        throw Error(CKR_DEVICE_REMOVED, "another process has deleted the partition, or initialised the token again");
    record_ = std::move(*current);
    record_.generation++;
    state_before_ = record_.shared_state();
    sums_ = checked_sums(transaction_, codec_, record_);
    check_log(login.audit_key);
}

Change::Change(Store& store, const Login& login, const std::optional<Login>& replaced)
    : store_(store), transaction_(store, Store::Access::write), login_(login), codec_(login) {
    const std::optional<PartitionRecord> current = transaction_.partition(login.slot);
    require(current ? replaced && replaced->serial == current->serial && !current->is_deleted : !replaced,
            CKR_DEVICE_ERROR, "another process has just initialised this slot; list the slots again");
    if (current && replaced) { // the log goes on
        record_ = *current;
        check_log(replaced->audit_key);
        for (AuditChain& chain : record_.chains) { // the audit key is new
            if (has_signed_start(chain, replaced->audit_key))
                chain.start_signature = signature_of_pruning(chain.start, login.audit_key);
            chain.signed_end = {};
        }
    }
    PartitionRecord fresh;
    fresh.serial = login.serial;
    fresh.generation = record_.generation + 1;
    fresh.chains = record_.chains;
    fresh.counts = record_.counts;
    record_ = std::move(fresh);
    remove_all();
}

// Signing the log's new end would vouch for whatever came before it. A broken log must not keep anyone from their
// keys, so the break is written into it for good.
void Change::check_log(ByteView audit_key) {
    if (!audit_key.empty() && !has_sound_tail(transaction_, login_.slot, record_, audit_key)) log(broken_log_event);
}

ObjectCodec::Decoded Change::decode(std::uint64_t id) {
    std::optional<ObjectCodec::Decoded> found;
    transaction_.visit_object(
        login_.slot, id, [&](const ObjectRecord& record) { found = checked_object(transaction_, codec_, record); });
    if (!found) throw Error(CKR_OBJECT_HANDLE_INVALID, "another process has destroyed the object");
    require(!found->footprint.is_sealed || codec_.has_key(), CKR_USER_NOT_LOGGED_IN,
            "changing a key that was stored under a login needs a login");
    return std::move(*found);
}

// After an older store has been put back, the id may have gone to another object.
Attributes Change::read(std::uint64_t id, const Attributes& as_last_seen) {
    Attributes object = decode(id).attributes;
    require(same_bytes(object.bytes(CKA_OUID), as_last_seen.bytes(CKA_OUID)), CKR_OBJECT_HANDLE_INVALID,
            "the object is no longer in the store");
    return object;
}

void Change::put(std::uint64_t id, const Attributes& object) {
    const ObjectCodec::Encoded encoded = codec_.encode(id, object);
    transaction_.put_object(login_.slot,
                            {id, record_.generation, encoded.clear, encoded.sealed, encoded.footprint.checksum});
    codec_.toggle(sums_, encoded.footprint);
}

std::uint64_t Change::add(const Attributes& object) {
    if (record_.last_object_id >= max_token_objects && !is_duty_record(object)) {
        if (!object_count_) object_count_ = transaction_.count_objects(login_.slot);
        require((*object_count_)++ < max_token_objects, CKR_DEVICE_MEMORY,
                "a partition holds at most 1,000,000 token objects");
    }
    put(++record_.last_object_id, object);
    return record_.last_object_id;
}

void Change::add_duties(const Attributes& key, Duties duties) {
    add(duty_record(login_, identity_of(key), duties));
    has_duties_ = true;
    log("key-bound", key, "duty=" + names_of(duties));
}

void Change::replace(std::uint64_t id, const Attributes& object) {
    codec_.toggle(sums_, decode(id).footprint);
    put(id, object);
}

void Change::remove(std::uint64_t id) {
    codec_.toggle(sums_, decode(id).footprint);
    transaction_.remove_object(login_.slot, id);
    std::vector<std::uint64_t>& removed = record_.lately_removed;
    if (removed.size() >= remembered_removals) removed.erase(removed.begin());
    removed.push_back(id);
}

void Change::remove_all() {
    transaction_.remove_objects(login_.slot);
    sums_ = {};
}

void Change::log(std::string_view event, std::string detail, std::string_view private_detail) {
    if (actor_.empty())
        actor_ = std::string(login_.role ? name_of_role(*login_.role).word : "-") + " " + current_actor();
    AuditEntry entry{
        0, static_cast<std::uint64_t>(std::time(nullptr)), actor_, std::string(event), std::move(detail), {}, {}};
    if (!private_detail.empty()) entry.sealed_detail = seal_detail(login_.audit_key, private_detail);
    append_entry(transaction_, login_.slot, record_, entry);
}

void Change::log(std::string_view event, const Attributes& object, std::string_view more,
                 std::string_view private_more) {
    std::string detail = describe_kind(object);
    std::string names = describe_names(object);
    if (!more.empty()) detail.append(" ").append(more);
    if (!private_more.empty()) names.append(" ").append(private_more);
    if (object.flag(CKA_PRIVATE)) return log(event, detail, names);
    log(event, detail + " " + names);
}

void Change::finish(bool is_incidental) {
    codec_.write_sums(record_, sums_);
    if (record_.shared_state() != state_before_) {
        store_.refuse_if_follower();
        if (!is_incidental) add_new_state(transaction_, login_.slot);
    }
    if (!login_.audit_key.empty()) sign_log(record_, login_.audit_key);
    transaction_.put_partition(login_.slot, record_);
    transaction_.commit();
    if (has_duties_) store_.own_duties++;
}

} // namespace clhsm::emulator
