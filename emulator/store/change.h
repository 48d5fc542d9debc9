#pragma once

#include "emulator/secrecy/duties.h"
#include "emulator/store/object_codec.h"

namespace clhsm::emulator {

constexpr std::uint64_t max_token_objects = 1000000;

std::uint64_t random_number();
void add_new_state(Store::Transaction& transaction, CK_SLOT_ID slot);

// One write to one partition. It keeps the sums, the seal and the audit log in step, and does nothing unless it is
// committed. Who may do what is the caller's to check.
class Change {
public:
    // Throws CKR_DEVICE_REMOVED if the slot no longer holds the login's partition.
    Change(Store& store, const Login& login, Store::Patience patience = Store::Patience::wait);
    // Makes the login's partition, new and empty. `replaced` is the login to the one in its slot, if there is one.
    Change(Store& store, const Login& login, const std::optional<Login>& replaced);

    Store::Transaction& transaction() { return transaction_; }
    PartitionRecord& record() { return record_; }

    // These three throw CKR_OBJECT_HANDLE_INVALID if it has gone, and CKR_USER_NOT_LOGGED_IN if it is sealed and
    // the login has no key.
    Attributes read(std::uint64_t id, const Attributes& as_last_seen);
    void replace(std::uint64_t id, const Attributes& object);
    void remove(std::uint64_t id);
    // Throws CKR_DEVICE_MEMORY if the partition is full.
    std::uint64_t add(const Attributes& object);
    // This logs itself.
    void add_duties(const Attributes& key, Duties duties);
    void remove_all();

    void log(std::string_view event, std::string detail = {}, std::string_view private_detail = {});
    // `private_more` is sealed if the object is private, as its names are.
    void log(std::string_view event, const Attributes& object, std::string_view more = {},
             std::string_view private_more = {});

    void commit() { finish(false); }
    // For what a use or a login brings about by itself. A member's copy of that may be overwritten by the primary's.
    void commit_as_incidental() { finish(true); }

private:
    ObjectCodec::Decoded decode(std::uint64_t id);
    void put(std::uint64_t id, const Attributes& object);
    void check_log(ByteView audit_key);
    void finish(bool is_incidental);

    Store& store_;
    Store::Transaction transaction_;
    Login login_;
    ObjectCodec codec_;
    PartitionRecord record_;
    ObjectSums sums_;
    Digest state_before_{};
    std::string actor_; // once it is needed
    bool has_duties_ = false;
    std::optional<std::uint64_t> object_count_; // once that could be near the limit
};

} // namespace clhsm::emulator
