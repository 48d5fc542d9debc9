#pragma once

#include "emulator/appliance.h"
#include "emulator/objects/object_table.h"
#include "emulator/secrecy/duties.h"

namespace clhsm::emulator {

class Change;

// What one application sees of a partition under its login, kept in step with the store, which other processes change
// too. Any number of threads may call it at once.
class PartitionView {
public:
    struct State {
        State(Login first_login, std::optional<PartitionRecord> first_record, HandleSource& handles)
            : found_record(std::move(first_record)), login(std::move(first_login)), objects(handles, rings) {}

        // Throws if the partition is not initialised, or has been deleted.
        const PartitionRecord& record() const;

        std::optional<PartitionRecord> found_record;
        Login login;
        KeyRings rings;
        ObjectTable objects;
        DutyRegister duties;
    };

    template <class Lock, class Target>
    struct Locked {
        Lock lock;
        Target& state;
        Target* operator->() const { return &state; }
    };
    // These are held for a moment only. A thread that needs a turn too takes that first.
    using Reading = Locked<std::shared_lock<ReadMostlyMutex>, const State>;
    using Writing = Locked<std::unique_lock<ReadMostlyMutex>, State>;
    // It is held for the store's reads and writes, and so never on the way of a single call. The record and the login
    // do not change during another thread's turn.
    using Turn = std::unique_lock<std::mutex>;

    // While one lives, a view that this thread has found fresh counts as fresh for the use of keys. Each look at the
    // store is a system call on a file that all threads share.
    class OneLook {
    public:
        OneLook();
        OneLook(const OneLook&) = delete;
        OneLook& operator=(const OneLook&) = delete;
        ~OneLook();
    };

    PartitionView(Appliance& appliance, CK_SLOT_ID slot, std::optional<PartitionRecord> record, HandleSource& handles,
                  Privileges privileges);

    CK_SLOT_ID slot() const { return slot_; }
    Store& store() const { return store_; }
    Meter& meter() const { return meter_; }
    Role role() const;
    const Privileges& privileges() const { return privileges_; }
    bool may_trust() const { return role() == CKU_SO && privileges_.may_trust; }
    // As of the last look at the store.
    KeyPolicy known_policy() const { return key_policy_; }
    KeyPolicy key_policy();
    // Changes whenever a PIN has.
    std::uint64_t credentials_version();

    Reading read() const { return {std::shared_lock(state_mutex_), state_}; }
    Writing write() { return {std::unique_lock(state_mutex_), state_}; }
    // These two need no lock.
    KeyRings& rings() { return state_.rings; }
    bool was_issued(CK_OBJECT_HANDLE handle) const { return state_.objects.was_issued(handle); }

    Turn take_turn() { return Turn(mutex_); }
    Turn try_turn() { return {mutex_, std::try_to_lock}; }
    const Login& login(const Turn& /*turn*/) const { return state_.login; }
    const PartitionRecord& record(const Turn& /*turn*/) const { return state_.record(); }
    const std::optional<PartitionRecord>& found_record(const Turn& /*turn*/) const { return state_.found_record; }
    void take_login(const Turn& turn, Login login);
    void end_login(const Turn& turn) { take_login(turn, {slot_, state_.login.serial}); }
    void read_record(const Turn& turn, Store::Transaction& transaction);
    void catch_up(const Turn& turn, Store::Patience patience = Store::Patience::wait);
    void catch_up_after_change(const Turn& turn);
    // Runs `make` as one change to the store, and then catches up.
    void change_store(const Turn& turn, const std::function<void(Change&)>& make, bool is_incidental = false);

    bool is_fresh() const { return store_.stamp() == seen_stamp_; }
    bool has_read_objects() const { return has_read_objects_; }
    bool has_seen_own_duties() const { return store_.own_duties == seen_duties_; }
    // The same as is_fresh(), but it also notes the time, by which glance() judges how far behind this is.
    bool confirm_fresh();
    // Catches up if the store has changed, unless that would mean waiting for a writer. False if it would.
    bool try_catch_up();
    // The same for a caller's thread, which pauses between tries. A served partition that is far behind does wait.
    void glance();

private:
    // As is_fresh(), or as it was during this thread's OneLook.
    bool is_fresh_enough() const;
    void take_policy(const Policy& policy);
    void take_objects(SharedObjects::Update update);

    Appliance& appliance_;
    Store& store_;
    CK_SLOT_ID slot_;
    std::uint64_t number_; // which no other view has had
    Meter& meter_;
    Privileges privileges_;

    std::mutex glance_mutex_; // taken before a turn, by the one thread that tries to catch up
    std::mutex mutex_;
    std::shared_ptr<SharedObjects> shared_;
    SharedObjects::Position position_;

    mutable ReadMostlyMutex state_mutex_;
    State state_;
    std::atomic<CK_USER_TYPE> role_{CK_UNAVAILABLE_INFORMATION};
    std::atomic<KeyPolicy> key_policy_{KeyPolicy::usual};
    std::atomic<bool> has_read_objects_{false};
    std::atomic<std::uint64_t> seen_stamp_{0};
    std::atomic<std::uint64_t> seen_duties_{0};
    std::atomic<host::Clock::time_point> seen_at_{};
    std::atomic<std::uint64_t> credentials_version_{0};
    std::atomic<host::Clock::time_point> next_glance_{};
};

} // namespace clhsm::emulator
