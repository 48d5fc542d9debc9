#include "emulator/store/replica.h"

#include "support/text.h"

namespace clhsm::emulator {

ObjectSums checked_sums(Store::Transaction& transaction, ObjectCodec& codec, const PartitionRecord& record) {
    const std::optional<ObjectSums> sums = codec.read_sums(record);
    if (!sums)
        transaction.throw_damaged("the record of partition " + in_quotes(text_of(record.label)) + " has been changed");
    return *sums;
}

ObjectCodec::Decoded checked_object(Store::Transaction& transaction, ObjectCodec& codec, const ObjectRecord& record) {
    std::optional<ObjectCodec::Decoded> decoded = codec.decode(record);
    if (!decoded) transaction.throw_damaged("object " + std::to_string(record.id) + " has been changed");
    return std::move(*decoded);
}

void Replica::forget(ObjectCodec& codec, std::uint64_t id) {
    if (const auto node = footprints_.extract(id)) codec.toggle(sums_, node.mapped());
}

Replica::Update Replica::read(Store::Transaction& transaction, ObjectCodec& codec, const PartitionRecord& record,
                              std::optional<std::uint64_t> since) {
    Update update{!since, {}, {}};
    const auto take = [&](const ObjectRecord& stored) {
        ObjectCodec::Decoded object = checked_object(transaction, codec, stored);
        forget(codec, stored.id);
        codec.toggle(sums_, object.footprint);
        footprints_.emplace(stored.id, object.footprint);
        if (!object.attributes.empty()) update.objects.emplace_back(stored.id, std::move(object.attributes));
    };
    if (!since) {
        footprints_.clear();
        sums_ = {};
        transaction.each_object(login_.slot, take);
    } else if (*since != record.generation) {
        for (const std::uint64_t id : record.lately_removed) {
            if (footprints_.contains(id)) update.removed.push_back(id);
            forget(codec, id);
        }
        transaction.each_object_after(login_.slot, *since, take);
    }
    return update;
}

Replica::Update Replica::catch_up(Store::Transaction& transaction, const PartitionRecord& record) {
    ObjectCodec codec(login_);
    const ObjectSums expected = checked_sums(transaction, codec, record);
    // A failure on the way leaves no generation, so that the next call starts afresh.
    Update update = read(transaction, codec, record, std::exchange(generation_, std::nullopt));
    // The record lists only the latest removals, and the whole file may have been replaced.
    if (sums_ != expected && !update.is_whole) update = read(transaction, codec, record, std::nullopt);
    if (sums_ != expected) {
        transaction.throw_damaged("an object of partition " + in_quotes(text_of(record.label)) +
                                  " has been removed, added or put back as it once was");
    }
    generation_ = record.generation;
    return update;
}

} // namespace clhsm::emulator
