#pragma once

#include "administration/administration.h"
#include "cli/access/options.h"

namespace clhsm::cli {

// The administration interface, with the partition and the PINs that the options name.
class Administrator {
public:
    explicit Administrator(const LoginOptions& options);

    admin::Administration* operator->() const { return hsm_.get(); }

    // Without the deleted ones.
    std::vector<admin::PartitionInfo> partitions() const;
    // The one that the options name.
    admin::PartitionInfo partition() const;
    admin::PartitionInfo partition_even_if_damaged() const { return partition_named(options_.partition); }
    admin::PartitionInfo partition_named(const std::string& label) const;
    // The same or, failing that, the last deleted one of that name, whose audit log is still there.
    admin::PartitionInfo partition_or_deleted() const;

    std::unique_ptr<admin::Login> log_in(const admin::PartitionInfo& partition, CK_USER_TYPE role, ByteView pin) const;
    std::unique_ptr<admin::Login> log_in(const admin::PartitionInfo& partition, CK_USER_TYPE role) const;
    // As the options' role, or else the crypto officer.
    std::unique_ptr<admin::Login> log_in() const {
        return log_in(partition(), options_.role.value_or(CKU_CRYPTO_OFFICER));
    }

private:
    const LoginOptions& options_;
    std::unique_ptr<admin::Administration> hsm_;
};

// From that role's file, variable or prompt.
Secret read_pin_of(CK_USER_TYPE role, const LoginOptions& options);
bool is_pin_given(CK_USER_TYPE role, const LoginOptions& options);

void check_partition_label(const std::string& label);

} // namespace clhsm::cli
