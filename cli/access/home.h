// The store, for the verbs that PKCS#11 has no call for.
#pragma once

#include "cli/commands/commands.h"
#include "emulator/administration/partitions.h"

namespace clhsm::cli {

struct StoredPartition {
    CK_SLOT_ID slot = 0;
    emulator::PartitionRecord record;

    std::string label() const { return std::string(text_of(record.label)); }
};

class Home {
public:
    explicit Home(const Options& options);

    const std::filesystem::path& path() const { return path_; }
    emulator::Store& store() { return store_; }
    // Without the deleted ones.
    std::vector<StoredPartition> partitions();
    // The one that the options name.
    StoredPartition partition();
    StoredPartition partition_even_if_damaged() { return partition_named(options_.partition); }
    StoredPartition partition_named(const std::string& label);
    // The same or, failing that, the last deleted one of that name, whose audit log is still there.
    StoredPartition partition_or_deleted();

    emulator::Login login(const StoredPartition& partition, CK_USER_TYPE role);

private:
    const Options& options_;
    std::filesystem::path path_;
    emulator::Store store_;
};

// From that role's file, variable or prompt.
Secret read_pin_of(CK_USER_TYPE role, const Options& options);
bool is_pin_given(CK_USER_TYPE role, const Options& options);

void check_partition_label(const std::string& label);

} // namespace clhsm::cli
