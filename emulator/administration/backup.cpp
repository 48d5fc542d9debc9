#include "emulator/administration/backup.h"

#include "emulator/audit/log.h"
#include "emulator/objects/description.h"
#include "emulator/objects/rules.h"
#include "emulator/objects/strict.h"
#include "emulator/store/earlier_formats.h"
#include "emulator/store/replica.h"
#include "support/text.h"

namespace clhsm::emulator {
namespace {

[[noreturn]] void throw_changed() { throw std::runtime_error("the backup is damaged: its contents have been changed"); }

void save(Store::Transaction& transaction, CK_SLOT_ID slot, const PartitionRecord& record, const Saving& how,
          FieldWriter& fields) {
    if (record.is_damaged) transaction.partition(slot); // which throws
    Replica(Login{slot, record.serial}).catch_up(transaction, record);
    record.write(fields.number(1).number(slot));
    transaction.each_object(slot, [&](const ObjectRecord& object) {
        fields.number(1).number(object.id).number(object.generation);
        fields.bytes(object.clear).bytes(object.sealed).bytes(object.checksum);
    });
    fields.number(0);
    for (std::size_t number = 0; number < record.chains.size(); number++) {
        if (!how.first_state)
            transaction.each_entry({slot, number}, 0, INT64_MAX,
                                   [&](const AuditEntry& entry) { write_value(fields.number(1), entry); });
        fields.number(0);
    }
    write_value(fields, transaction.states_from(slot, how.first_state ? how.first_state(slot) : 0));
    write_value(fields, how.first_state ? std::vector<KeyUses>() : transaction.key_uses(slot));
}

SavedPartition read_saved(FieldReader& fields, std::uint64_t format) {
    const auto has_more = [&] { return fields.number_up_to(1) == 1; };
    SavedPartition saved;
    saved.format = format;
    saved.slot = fields.number_up_to(UINT32_MAX / 2);
    saved.record = PartitionRecord::read(fields);
    if (format >= 3) saved.record.read_rest(fields);
    while (has_more())
        saved.objects.push_back({fields.number(), fields.number(), fields.view(), fields.view(), fields.view()});
    saved.entries.resize(saved.record.chains.size());
    for (std::vector<AuditEntry>& chain : saved.entries) {
        while (has_more()) read_value(fields, chain.emplace_back());
    }
    if (format >= 3) {
        read_value(fields, saved.states);
        read_value(fields, saved.uses);
    } else {
        StatesInLog states;
        for (const AuditEntry& entry : saved.entries.front()) states.take(entry);
        saved.states = std::move(states).finish();
    }
    return saved;
}

DutyRegister duties_in(const std::vector<Attributes>& objects, const Login& login) {
    DutyRegister duties;
    duties.unlock(login);
    for (const Attributes& object : objects) {
        if (is_duty_record(object)) duties.take_record(object);
    }
    return duties;
}

// Programs find a key by its class and CKA_ID, so two must not share them. Empty if it has no id.
Bytes address_of(const Attributes& object) {
    const ByteView id = object.bytes_or_none(CKA_ID);
    return id.empty() ? Bytes() : join({object.bytes(CKA_CLASS), id});
}

} // namespace

Bytes save_partitions(Store& store, const Saving& how) {
    Store::Transaction transaction(store, Store::Access::scan);
    Bytes contents;
    for (const auto& [slot, record] : transaction.partitions()) {
        try {
            FieldWriter fields;
            if (how.only.value_or(slot) == slot) save(transaction, slot, record, how, fields);
            append(contents, fields.result());
        } catch (const Error& error) {
            if (!how.pass_over) throw;
            how.pass_over(slot, error);
        }
    }
    append(contents, FieldWriter().number(0).result());
    return contents;
}

std::vector<SavedPartition> read_saved_partitions(ByteView contents, std::uint64_t format) {
    FieldReader fields(contents);
    std::vector<SavedPartition> partitions;
    for (ByteView rest = contents; fields.number_up_to(1) == 1; rest = rest.last(fields.left())) {
        partitions.push_back(read_saved(fields, format));
        partitions.back().encoded = rest.first(rest.size() - fields.left());
    }
    if (!fields.was_whole()) throw_changed();
    return partitions;
}

std::vector<Attributes> open_objects(const SavedPartition& saved, const Login& source) {
    ObjectCodec codec(source);
    ObjectSums sums;
    std::vector<Attributes> objects;
    for (const ObjectRecord& record : saved.objects) {
        std::optional<ObjectCodec::Decoded> object = codec.decode(record);
        if (!object) throw_changed();
        codec.toggle(sums, object->footprint);
        objects.push_back(std::move(object->attributes));
    }
    if (codec.read_sums(saved.record) != sums) throw_changed();
    return objects;
}

Losses losses_since(Store::Transaction& transaction, const SavedPartition& saved) {
    const std::string serial = " serial=" + std::string(text_of(saved.record.serial));
    std::set<Bytes> destroyed_before;
    for (const std::vector<AuditEntry>& chain : saved.entries) {
        for (const AuditEntry& entry : chain) {
            if (entry.event == "object-destroyed") destroyed_before.insert(entry.hash);
        }
    }
    Losses losses;
    bool is_alive = false;
    for (const auto& [slot, record] : transaction.partitions()) {
        bool was_here = record.serial == saved.record.serial;
        is_alive = is_alive || (was_here && !record.is_deleted);
        for (const std::string_view birth : {"partition-created", "partition-erased"})
            transaction.each_event(slot, birth,
                                   [&](const AuditEntry& entry) { was_here |= entry.detail.ends_with(serial); });
        losses.has_partition = losses.has_partition || was_here;
        transaction.each_event(slot, "object-destroyed", [&](const AuditEntry& entry) {
            losses.ouids.emplace(value_in(entry, "ouid"));
            if (was_here && !destroyed_before.contains(entry.hash)) losses.described.push_back(printable(entry.detail));
        });
    }
    losses.has_partition = losses.has_partition && !is_alive;
    return losses;
}

std::vector<CK_SLOT_ID> restore_partitions(Store& store, const std::vector<const SavedPartition*>& partitions) {
    Store::Transaction transaction(store, Store::Access::write);
    std::map<CK_SLOT_ID, PartitionRecord> present = transaction.partitions();
    if (!present.empty()) store.refuse_if_follower();
    std::vector<CK_SLOT_ID> slots;
    for (const SavedPartition* saved : partitions) {
        const CK_SLOT_ID slot = present.contains(saved->slot) ? present.rbegin()->first + 1 : saved->slot;
        PartitionRecord& record = present[slot] = saved->record;
        for (const ObjectRecord& object : saved->objects) transaction.put_object(slot, object);
        for (std::size_t number = 0; number < saved->entries.size(); number++) {
            for (const AuditEntry& entry : saved->entries[number]) transaction.put_entry({slot, number}, entry);
        }
        transaction.add_states(slot, saved->states);
        for (const KeyUses& uses : saved->uses) transaction.merge_key_uses(slot, uses);
        record.counter = 0; // the store that was saved may go on counting
        append_event(transaction, slot, record, "partition-restored", {});
        transaction.put_partition(slot, record);
        Replica(Login{slot, record.serial}).catch_up(transaction, record);
        slots.push_back(slot);
    }
    transaction.commit();
    return slots;
}

MergeResult merge_objects(Store& store, const Login& officer, const SavedPartition& saved, const Login& source,
                          const MergeChoice& choice) {
    require(officer.role == CKU_CRYPTO_OFFICER, CKR_USER_NOT_LOGGED_IN, "the crypto officer must be logged in");
    std::vector<Attributes> objects = open_objects(saved, source);
    const DutyRegister saved_duties = duties_in(objects, source);

    Change change(store, officer);
    std::vector<Attributes> present;
    std::set<Bytes> identities;
    std::set<Bytes> addresses;
    for (auto& [id, object] : Replica(officer).catch_up(change.transaction(), change.record()).objects) {
        identities.insert(to_bytes(object.bytes(CKA_OUID)));
        if (is_key(object)) addresses.insert(address_of(object));
        present.push_back(std::move(object));
    }
    addresses.erase(Bytes());
    const DutyRegister duties = duties_in(present, officer);

    // What another partition vouched for says nothing here.
    const bool is_foreign = source.partition_key != officer.partition_key;
    const Losses losses = losses_since(change.transaction(), saved);
    const std::uint64_t last_id = change.record().last_object_id;
    MergeResult result;
    for (std::size_t place = 0; place < objects.size(); place++) {
        Attributes& object = objects[place];
        if (is_duty_record(object) || !choice.is_wanted(object)) continue;
        result.wanted++;
        if (identities.contains(to_bytes(object.bytes(CKA_OUID)))) continue;
        // The log may have been pruned, but an id is never used twice.
        const bool was_destroyed = losses.has_partition || losses.ouids.contains(to_hex(object.bytes(CKA_OUID))) ||
                                   (!is_foreign && saved.objects[place].id <= last_id);
        const bool is_strict = change.record().policy.keys == KeyPolicy::strict;
        const char* obstacle =
            addresses.contains(address_of(object))                  ? "another key has its id"
            : is_strict && is_foreign && wraps_and_decrypts(object) ? "the strict policy forbids its uses"
            : was_destroyed && !choice.revives ? "it was destroyed here; give --yes to bring it back"
            : is_foreign && change.record().has_pruned_log() && !choice.revives
                ? "the pruned audit log cannot show whether it was destroyed here; give --yes to add it"
                : nullptr;
        const std::string description = describe_kind(object) + " " + describe_names(object);
        if (obstacle != nullptr) {
            result.left_out.push_back(description + ": " + obstacle);
            continue;
        }
        Duties owed = is_key(object) ? saved_duties.stored(identity_of(object)) : 0;
        for (const CK_ATTRIBUTE_TYPE claim : {CKA_TRUSTED, CKA_CLHSM_WRAP_ONLY}) {
            if (!is_foreign || !object.flag(claim)) continue;
            object.set_flag(claim, false);
            if (is_key(object)) owed |= Duty::wrapping;
        }
        // Whoever made that partition may know the key, so it must not pass for one that was generated here.
        if (is_foreign && is_key(object)) {
            object.set_flag(CKA_LOCAL, false);
            object.set_number(CKA_KEY_GEN_MECHANISM, CK_UNAVAILABLE_INFORMATION);
        }
        change.add(object);
        change.log("object-restored", object);
        if (owed != 0 && (duties.stored(identity_of(object)) & owed) != owed) change.add_duties(object, owed);
        result.added.push_back(description);
    }
    if (!result.added.empty()) change.commit();
    return result;
}

} // namespace clhsm::emulator
