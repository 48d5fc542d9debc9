#include "emulator/backup.h"

#include "emulator/audit/log.h"
#include "emulator/objects/description.h"
#include "emulator/objects/rules.h"
#include "emulator/objects/strict.h"
#include "emulator/store/replica.h"
#include "support/text.h"

#include <ctime>
#include <set>

namespace clhsm::emulator {
namespace {

[[noreturn]] void throw_changed() { throw std::runtime_error("the backup is damaged: its contents have been changed"); }

void save(Store::Transaction& transaction, CK_SLOT_ID slot, const PartitionRecord& record, FieldWriter& fields) {
    Replica(Login{slot, record.serial}).catch_up(transaction, record);
    record.write(fields.number(1).number(slot));
    transaction.each_object(slot, [&](const ObjectRecord& object) {
        fields.number(1).number(object.id).number(object.generation);
        fields.bytes(object.clear).bytes(object.sealed).bytes(object.checksum);
    });
    fields.number(0);
    transaction.each_entry_after(slot, 0, [&](const AuditEntry& entry) {
        entry.write(fields.number(1));
        fields.bytes(entry.hash);
    });
    fields.number(0);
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

// Programs find a key by its class and CKA_ID, so two must not share them. Empty if it has no id.
Bytes address_of(const Attributes& object) {
    const ByteView id = object.bytes_or_none(CKA_ID);
    return id.empty() ? Bytes() : join({object.bytes(CKA_CLASS), id});
}

} // namespace

Bytes save_partitions(Store& store, std::optional<CK_SLOT_ID> only) {
    Store::Transaction transaction(store, Store::Access::read);
    FieldWriter fields;
    for (const auto& [slot, record] : transaction.partitions()) {
        if (only.value_or(slot) == slot) save(transaction, slot, record, fields);
    }
    return fields.number(0).result();
}

std::vector<SavedPartition> read_saved_partitions(ByteView contents) {
    FieldReader fields(contents);
    const auto has_more = [&] { return fields.number_up_to(1) == 1; };
    std::vector<SavedPartition> partitions;
    while (has_more()) {
        SavedPartition& saved = partitions.emplace_back();
        saved.slot = fields.number_up_to(UINT32_MAX);
        saved.record = PartitionRecord::read(fields);
        while (has_more())
            saved.objects.push_back({fields.number(), fields.number(), fields.view(), fields.view(), fields.view()});
        while (has_more()) {
            saved.log.push_back(AuditEntry::read(fields));
            saved.log.back().hash = fields.bytes();
        }
    }
    if (!fields.was_whole()) throw_changed();
    return partitions;
}

std::vector<CK_SLOT_ID> restore_partitions(Store& store, const std::vector<const SavedPartition*>& partitions) {
    Store::Transaction transaction(store, Store::Access::write);
    std::map<CK_SLOT_ID, PartitionRecord> present = transaction.partitions();
    std::vector<CK_SLOT_ID> slots;
    for (const SavedPartition* saved : partitions) {
        const CK_SLOT_ID slot = present.contains(saved->slot) ? present.rbegin()->first + 1 : saved->slot;
        PartitionRecord& record = present[slot] = saved->record;
        for (const ObjectRecord& object : saved->objects) transaction.put_object(slot, object);
        for (const AuditEntry& entry : saved->log) transaction.put_entry(slot, entry);
        AuditEntry restored{0, static_cast<std::uint64_t>(std::time(nullptr)), "-", "partition-restored", {}, {}, {}};
        append_entry(transaction, slot, record, restored);
        transaction.put_partition(slot, record);
        Replica(Login{slot, record.serial}).catch_up(transaction, record);
        slots.push_back(slot);
    }
    transaction.commit();
    return slots;
}

MergeResult merge_objects(Store& store, const Login& officer, const SavedPartition& saved, const Login& source) {
    require(officer.role == CKU_CRYPTO_OFFICER, CKR_USER_NOT_LOGGED_IN, "the crypto officer must be logged in");
    std::vector<Attributes> objects = open_objects(saved, source);

    Change change(store, officer);
    std::set<Bytes> identities;
    std::set<Bytes> addresses;
    for (const auto& [id, object] : Replica(officer).catch_up(change.transaction(), change.record()).objects) {
        identities.insert(to_bytes(object.bytes(CKA_OUID)));
        if (is_key(object)) addresses.insert(address_of(object));
    }
    addresses.erase(Bytes());

    // What another partition vouched for says nothing here.
    const bool is_foreign = source.partition_key != officer.partition_key;
    MergeResult result;
    for (Attributes& object : objects) {
        if (identities.contains(to_bytes(object.bytes(CKA_OUID)))) continue;
        const char* obstacle = addresses.contains(address_of(object)) ? "another key has its id"
                               : change.record().policy.strict && is_foreign && wraps_and_decrypts(object)
                                   ? "the strict policy forbids its uses"
                                   : nullptr;
        if (obstacle != nullptr) {
            result.left_out.push_back(describe_kind(object) + " " + describe_names(object) + ": " + obstacle);
            continue;
        }
        for (const CK_ATTRIBUTE_TYPE claim : {CKA_TRUSTED, CKA_CLHSM_WRAP_ONLY}) {
            if (is_foreign && object.flag(claim)) object.set_flag(claim, false);
        }
        change.add(object);
        change.log("object-restored", object);
        result.added++;
    }
    if (result.added > 0) change.commit();
    return result;
}

} // namespace clhsm::emulator
