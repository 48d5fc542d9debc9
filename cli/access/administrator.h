#pragma once

#include "administration/remote/administration.h"
#include "cli/access/options.h"

namespace clhsm::cli {

// The administration interface, with the partition and the PINs that the options name.
class Administrator {
public:
    // Through the settings' servers if their certificate is an administrator's, and otherwise on the home's store.
    explicit Administrator(const LoginOptions& options);
    Administrator(const LoginOptions& options, const emulator::ClientSettings& settings);

    admin::Administration* operator->() const { return hsm_.get(); }

    bool is_remote() const { return server_ != nullptr; }
    // Before a verb that can let keys out. A server then needs to see the options' recovery key.
    void approve() const;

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
    admin::RemoteAdministration* server_ = nullptr; // the same, if it is one
};

bool is_for_administrator(const emulator::ClientSettings& settings);

// From that role's file, variable or prompt.
Secret read_pin_of(CK_USER_TYPE role, const LoginOptions& options);
bool is_pin_given(CK_USER_TYPE role, const LoginOptions& options);

} // namespace clhsm::cli
