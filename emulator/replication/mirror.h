// Keeping a member's copy of a partition equal to the primary's. It needs no PIN, since the keys stay sealed.
#pragma once

#include "emulator/administration/backup.h"

namespace clhsm::emulator {

// Makes the same slot of `store` hold the partition's keys, PINs and policy. The audit log and the counts travel
// apart. Returns whether anything changed. Throws, and changes nothing, if that would lose a change that the source
// has never had.
bool mirror_partition(Store& store, const SavedPartition& source);

// The same, with the log that was saved with it. `source_name` is what the copy calls the source.
bool clone_partition(Store& store, const SavedPartition& source, const std::string& source_name);

} // namespace clhsm::emulator
