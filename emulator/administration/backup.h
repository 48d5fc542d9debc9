// Copying partitions out of a store and back. Their keys stay sealed under their PINs all the way.
#pragma once

#include "emulator/store/backup_file.h"
#include "emulator/store/change.h"

#include <set>

namespace clhsm::emulator {

// Its objects point into the contents that it was read from.
struct SavedPartition {
    CK_SLOT_ID slot = 0;
    PartitionRecord record;
    std::vector<ObjectRecord> objects;
    std::vector<StateId> states;
    std::vector<std::vector<AuditEntry>> entries; // of each chain
    std::vector<KeyUses> uses;

    // All of the above as it was written, and in which format of backups.
    ByteView encoded;
    std::uint64_t format = 0;
};

struct Saving {
    std::optional<CK_SLOT_ID> only{};
    // A damaged partition is given to this, or throws if there is none.
    std::function<void(CK_SLOT_ID, const Error&)> pass_over{};
    // For a member: the place of the first state that it needs. It then gets no log and no counts of uses.
    std::function<std::uint64_t(CK_SLOT_ID)> first_state{};
};

// As they are at one moment.
Bytes save_partitions(Store& store, const Saving& how);
std::vector<SavedPartition> read_saved_partitions(ByteView contents, std::uint64_t format = backup_format_version);
// In the order of `saved.objects`. If the login has no key, a private object has no attributes.
std::vector<Attributes> open_objects(const SavedPartition& saved, const Login& source);

// What of a saved partition has since been destroyed on purpose, as far as a store's audit logs tell.
struct Losses {
    bool has_partition = false;
    std::set<std::string> ouids;        // in hex
    std::vector<std::string> described; // those that were destroyed after it was saved
};
CLHSM_FIELDS(Losses, has_partition, ouids, described)

Losses losses_since(Store::Transaction& transaction, const SavedPartition& saved);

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
CLHSM_FIELDS(MergeResult, wanted, added, left_out)

// Adds the saved objects that the officer's partition lacks, and replaces nothing. `source` opens the saved one.
MergeResult merge_objects(Store& store, const Login& officer, const SavedPartition& saved, const Login& source,
                          const MergeChoice& choice);

} // namespace clhsm::emulator
