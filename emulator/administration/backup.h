// Copying partitions out of a store and back. Their keys stay sealed under their PINs all the way.
#pragma once

#include "emulator/store/change.h"

#include <set>

namespace clhsm::emulator {

// Its objects point into the contents that it was read from.
struct SavedPartition {
    CK_SLOT_ID slot = 0;
    PartitionRecord record;
    std::vector<ObjectRecord> objects;
    std::vector<AuditEntry> log;
};

// One partition, or all, as they are at one moment. A damaged one is given to `pass_over`, or throws if there is none.
Bytes save_partitions(Store& store, std::optional<CK_SLOT_ID> only,
                      const std::function<void(CK_SLOT_ID, const Error&)>& pass_over = {});
std::vector<SavedPartition> read_saved_partitions(ByteView contents);
// In the order of `saved.objects`. If the login has no key, a private object has no attributes.
std::vector<Attributes> open_objects(const SavedPartition& saved, const Login& source);

// What of a saved partition has since been destroyed on purpose, as far as a store's audit logs tell.
struct Losses {
    Losses(Store::Transaction& transaction, const SavedPartition& saved);

    bool has_partition = false;
    std::set<std::string> ouids;        // in hex
    std::vector<std::string> described; // those that were destroyed after it was saved
};

// Adds all of them or none, with their PINs, and returns their slots. Each keeps its slot if that is still unused.
std::vector<CK_SLOT_ID> restore_partitions(Store& store, const std::vector<const SavedPartition*>& partitions);

struct MergeChoice {
    std::function<bool(const Attributes&)> is_wanted = [](const Attributes& /*object*/) { return true; };
    bool revives = false; // objects that were destroyed
};

struct MergeResult {
    std::size_t wanted = 0; // those that are there already too
    std::vector<std::string> added;
    std::vector<std::string> left_out; // each with its reason
};

// Adds the saved objects that the officer's partition lacks, and replaces nothing. `source` opens the saved one.
MergeResult merge_objects(Store& store, const Login& officer, const SavedPartition& saved, const Login& source,
                          const MergeChoice& choice);

} // namespace clhsm::emulator
