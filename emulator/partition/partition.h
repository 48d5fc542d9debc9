#pragma once

#include "emulator/calls/dialect.h"
#include "emulator/partition/key_duties.h"
#include "emulator/partition/objects.h"

namespace clhsm::emulator {

constexpr std::size_t max_sessions = 65536;

// The token in one slot, for one application: its sessions, its login and its PINs. Any number of threads may call it
// at once.
class Partition {
public:
    struct Summary {
        std::optional<PartitionRecord> record; // none if it is not initialised; it may be damaged
        std::size_t sessions = 0;
        std::size_t writing_sessions = 0;
    };

    Partition(Appliance& appliance, CK_SLOT_ID slot, std::optional<PartitionRecord> record, HandleSource& handles,
              PinCounter* pin_counter, Privileges privileges);

    PartitionView& view() { return view_; }
    PartitionObjects& objects() { return objects_; }
    KeyDuties& duties() { return duties_; }

    CK_SLOT_ID slot() const { return view_.slot(); }
    Role role() const { return view_.role(); }
    KeyPolicy key_policy() { return view_.key_policy(); }
    bool is_strict() { return key_policy() == KeyPolicy::strict; }
    Meter& meter() { return view_.meter(); }
    Summary summary();

    void initialize(ByteView so_pin, ByteView label);
    void open_session(const Caller& caller);
    void close_session(const Caller& caller);

    void login(CK_USER_TYPE role, ByteView pin, const Dialect& dialect = standard_dialect);
    // For one whose PIN has been checked already.
    void adopt_login(Login login);
    // Checks the PIN of the role that is logged in, for a key that asks for it at each use.
    void confirm_login(ByteView pin);
    void logout(const Dialect& dialect);
    void set_pin(const Caller& caller, CK_USER_TYPE role, ByteView pin);
    void change_pin(const Caller& caller, ByteView old_pin, ByteView new_pin);

    // What lets a client of clhsmd carry its login to another member.
    Bytes ticket() const;
    // Logs in by a ticket or, with a login, checks that the ticket would give the same one. False if it would not.
    bool resume(CK_USER_TYPE role, ByteView ticket);

    // For a server to call often, so that a client finds it up to date if the store gets stuck. It waits for nothing,
    // and returns false if it should be called again soon.
    bool keep_fresh();
    // For KeyUse.
    void save_counts_if_due() {
        if (meter().is_due()) save_counts(Store::Patience::give_up);
    }
    // Counts that cannot be written are kept for the next time.
    void save_counts(Store::Patience patience) noexcept;

private:
    using Turn = PartitionView::Turn;

    // The role that a caller means. Throws if the application may not have it.
    CK_USER_TYPE meant_by(CK_USER_TYPE role) const;
    Login check_pin(CK_USER_TYPE role, ByteView pin);
    void begin_login(const Turn& turn, Login login);

    PinHelpers pins_;
    PartitionView view_;
    PartitionObjects objects_{view_};
    KeyDuties duties_{view_};
    // These change only during a turn.
    std::atomic<std::size_t> sessions_{0};
    std::size_t writing_sessions_ = 0;
};

} // namespace clhsm::emulator
