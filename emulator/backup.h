// Copying partitions out of a store and back. Their keys stay sealed under their PINs all the way.
#pragma once

#include "emulator/store/change.h"

namespace clhsm::emulator {

// Its objects point into the contents that it was read from.
struct SavedPartition {
    CK_SLOT_ID slot = 0;
    PartitionRecord record;
    std::vector<ObjectRecord> objects;
    std::vector<AuditEntry> log;
};

// The contents of a backup of one partition, or of all, as they are at one moment. Throws if one is damaged.
Bytes save_partitions(Store& store, std::optional<CK_SLOT_ID> only);
std::vector<SavedPartition> read_saved_partitions(ByteView contents);

// Adds all of them or none, with their PINs, and returns their slots. Each keeps its slot if that is still unused.
std::vector<CK_SLOT_ID> restore_partitions(Store& store, const std::vector<const SavedPartition*>& partitions);

struct MergeResult {
    std::size_t added = 0;
    std::vector<std::string> left_out; // each with its reason
};

// Adds the saved objects that the officer's partition lacks, and replaces nothing. `source` opens the saved one.
MergeResult merge_objects(Store& store, const Login& officer, const SavedPartition& saved, const Login& source);

} // namespace clhsm::emulator
