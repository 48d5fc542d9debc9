#pragma once

#include "emulator/objects/object_table.h"
#include "emulator/store/object_codec.h"

#include <shared_mutex>

namespace clhsm::emulator {

constexpr std::size_t min_pin_size = 4;
constexpr std::size_t max_pin_size = 255;
constexpr std::size_t max_sessions = 65536;

// What a partition needs to know of the session that asks.
struct Caller {
    CK_SESSION_HANDLE session;
    bool can_write;
};

// The token in one slot, as this process sees it: its login, its sessions and its objects. Other processes' changes
// show at the next login, search or write. Any number of threads may call it at once.
class Partition {
public:
    struct Summary {
        std::optional<PartitionRecord> record; // none if it is not initialised
        bool has_user_pin = false;
        std::size_t sessions = 0;
        std::size_t writing_sessions = 0;
    };

    Partition(Store& store, CK_SLOT_ID slot, HandleSource& handles);

    CK_SLOT_ID slot() const { return slot_; }
    Summary summary();
    std::optional<CK_USER_TYPE> role() const;

    // partition_access.cpp
    void initialize(ByteView so_pin, ByteView label);
    void open_session(const Caller& caller);
    void close_session(const Caller& caller);
    void login(CK_USER_TYPE role, ByteView pin);
    void logout();
    void initialize_user_pin(ByteView pin);
    void change_pin(const Caller& caller, ByteView old_pin, ByteView new_pin);

    // partition_objects.cpp
    // Null if there is none that can be seen now.
    ObjectPointer find(CK_OBJECT_HANDLE handle) const;
    std::vector<CK_OBJECT_HANDLE> search(const Attributes& wanted);
    // Adds all of them or none.
    std::vector<CK_OBJECT_HANDLE> add(const Caller& caller, std::vector<Attributes> objects);
    void edit(const Caller& caller, CK_OBJECT_HANDLE handle, const Attributes& changes);
    void destroy(const Caller& caller, CK_OBJECT_HANDLE handle);

private:
    // Catches up with the store. Every transaction starts with it.
    void refresh(Store::Transaction& transaction);
    const PartitionRecord& record() const;
    ObjectCodec codec() const;
    void forget_login();
    Secret authenticate(CK_USER_TYPE role, ByteView pin);
    void store_pin(CK_USER_TYPE role, ByteView pin, ByteView key);
    const ObjectTable::Entry& entry(CK_OBJECT_HANDLE handle) const;
    // Runs `change` as one write to the store, which must still hold the partition that this process knows.
    void write(const std::function<void(Store::Transaction&)>& change);

    Store& store_;
    CK_SLOT_ID slot_;

    mutable std::shared_mutex mutex_;
    std::optional<PartitionRecord> record_;
    std::optional<std::int64_t> loaded_generation_;
    std::optional<CK_USER_TYPE> role_;
    Secret key_; // while a role is logged in
    std::size_t sessions_ = 0;
    std::size_t writing_sessions_ = 0;
    ObjectTable objects_;
};

} // namespace clhsm::emulator
