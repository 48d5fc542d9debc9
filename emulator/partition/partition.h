#pragma once

#include "emulator/appliance.h"
#include "emulator/objects/object_table.h"
#include "emulator/secrecy/duties.h"
#include "emulator/store/replica.h"

namespace clhsm::emulator {

class Change;

constexpr std::size_t max_sessions = 65536;

// What a partition needs to know of the session that asks.
struct Caller {
    CK_SESSION_HANDLE session;
    bool can_write;
};

// Tells any two states of an object apart, and shows none of its secrets.
Digest version_of(const Object& object);

// The token in one slot, as one application sees it: its login, its sessions and its objects. Any number of threads
// may call it at once.
class Partition {
public:
    struct Summary {
        std::optional<PartitionRecord> record; // none if it is not initialised; it may be damaged
        std::size_t sessions = 0;
        std::size_t writing_sessions = 0;
    };

    Partition(Appliance& appliance, CK_SLOT_ID slot, std::optional<PartitionRecord> record, HandleSource& handles,
              PinCounter* pin_counter);

    CK_SLOT_ID slot() const { return slot_; }
    Summary summary();
    Role role() const;
    KeyPolicy key_policy();
    bool is_strict() { return key_policy() == KeyPolicy::strict; }
    Meter& meter() { return meter_; }

    // partition_access.cpp
    void initialize(ByteView so_pin, ByteView label);
    void open_session(const Caller& caller);
    void close_session(const Caller& caller);
    void login(CK_USER_TYPE role, ByteView pin);
    // Checks the PIN of the role that is logged in, for a key that asks for it at each use.
    void confirm_login(ByteView pin);
    void logout();
    void set_pin(const Caller& caller, CK_USER_TYPE role, ByteView pin);
    void change_pin(const Caller& caller, ByteView old_pin, ByteView new_pin);

    // partition_objects.cpp
    // Null if there is none that can be seen now.
    ObjectPointer find(CK_OBJECT_HANDLE handle);
    // The same, with where it belongs.
    ObjectTable::Entry find_entry(CK_OBJECT_HANDLE handle);
    // As of now: a key that another process has changed or destroyed is no longer in them.
    KeyRings& key_rings();
    bool was_issued(CK_OBJECT_HANDLE handle) const { return objects_.was_issued(handle); }
    std::vector<CK_OBJECT_HANDLE> search(const Attributes& wanted);
    // Throws if the caller may not make, change or destroy such an object.
    void check_may_change(const Caller& caller, const Attributes& object) const;
    // Adds all of them or none. `event` is what the audit log says of token objects. A session object ends with the
    // token key whose id is `original`.
    std::vector<CK_OBJECT_HANDLE> add(const Caller& caller, std::vector<Attributes> objects, std::string_view event,
                                      std::uint64_t original = 0);
    // The id of the token key whose end a copy of this, or an operation with it, must not outlast. It is 0 unless the
    // partition is served, since the embedded module's caller has the keys in its memory anyway.
    std::uint64_t original_of(CK_OBJECT_HANDLE handle) const;
    void edit(const Caller& caller, CK_OBJECT_HANDLE handle, const Attributes& changes);
    void destroy(const Caller& caller, CK_OBJECT_HANDLE handle);

    // partition_duties.cpp
    // Those that bind under the partition's policy. In a hurry, another process's latest may take a moment to show.
    Duties duties_of(const Object& key, bool is_in_a_hurry = false);
    void bind(const Object& key, Duties duties);

    // partition_failover.cpp
    Bytes ticket() const;
    // Changes whenever a ticket may have ended.
    std::uint64_t credentials_version();
    // Logs in by a ticket or, with a login, checks that the ticket would give the same one. False if it would not.
    bool resume(CK_USER_TYPE role, ByteView ticket);
    std::uint64_t last_stored_id();
    std::size_t session_bytes() const;
    // Empty without a login that uses keys. Only the same `owner` can bring it back.
    Bytes seal_session_object(const ObjectTable::Entry& entry, ByteView owner) const;
    // These give an object the handle that it had on another member, or do nothing if they cannot.
    void adopt_session_object(const Caller& caller, CK_OBJECT_HANDLE handle, ByteView sealed, ByteView owner);
    // False if another object has that id here.
    bool adopt_stored_object(CK_OBJECT_HANDLE handle, std::uint64_t stored_id, ByteView ouid);

    // partition_store.cpp
    // For a server to call often, so that a client finds it up to date if the store gets stuck. It waits for nothing,
    // and returns false if it should be called again soon.
    bool keep_fresh();
    void log(std::string_view event, const Attributes& object, std::string_view more = {});
    void count(CK_FLAGS use, std::uint64_t items);
    // Counts that cannot be written are kept for the next time.
    void save_counts(Store::Patience patience) noexcept;

private:
    // This needs either mutex.
    const PartitionRecord& record() const;
    // These need mutex_.
    void catch_up_after_change();
    void read_record(Store::Transaction& transaction);
    void catch_up(Store::Patience patience = Store::Patience::wait);
    void take_role(Login login);
    void begin_login(Login login);
    void take_policy(const Policy& policy);
    // Runs `write` as one change to the store, and then catches up.
    void change_store(const std::function<void(Change&)>& write);

    void store_duties(const Attributes& key, Duties duties);
    void bind_earlier_wrappers();
    // This needs table_mutex_.
    void tidy_notes();

    // Catches up if the store has changed, unless that would mean waiting for a writer. False if it would.
    bool try_catch_up();
    // The same, but a served partition that is far behind does wait.
    void glance_at_store();
    ObjectTable::Entry entry(CK_OBJECT_HANDLE handle) const;

    Store& store_;
    CK_SLOT_ID slot_;
    Meter& meter_;
    PinHelpers pins_;

    // Taken before mutex_, by the one thread that tries to catch up.
    std::mutex glance_mutex_;
    // Held for the store's reads and writes, and so never on the way of a single call.
    std::mutex mutex_;
    std::optional<PartitionRecord> record_;
    Login login_;
    std::optional<Replica> replica_;
    std::size_t sessions_ = 0;
    std::size_t writing_sessions_ = 0;

    // Taken after mutex_, and only for a moment. The record and the login change under both.
    mutable ReadMostlyMutex table_mutex_;
    KeyRings rings_;
    ObjectTable objects_;
    DutyRegister duties_;
    std::atomic<CK_USER_TYPE> role_{CK_UNAVAILABLE_INFORMATION};
    std::atomic<KeyPolicy> key_policy_{KeyPolicy::usual};
    std::atomic<std::uint64_t> seen_stamp_{0};
    std::atomic<std::uint64_t> seen_duties_{0};
    std::atomic<host::Clock::time_point> seen_at_{};
    std::atomic<std::uint64_t> credentials_version_{0};
    std::atomic<host::Clock::time_point> next_glance_{};
    std::atomic<host::Clock::time_point> next_look_{};
    std::atomic<host::Clock::time_point> next_try_{}; // at storing a duty, after a failure
};

} // namespace clhsm::emulator
