#pragma once

#include "emulator/hsm.h"
#include "network/server/accounts.h"

namespace clhsm::server {

// One client process whose home this is: its own sessions, logins and handles. Any number of threads may call it.
class Application {
public:
    Application(const std::shared_ptr<emulator::Appliance>& appliance, std::shared_ptr<Account> account,
                CK_ULONG first_handle, std::unique_ptr<emulator::PinCounter> pin_counter)
        : hsm_(std::make_shared<emulator::Hsm>(appliance, first_handle, std::move(pin_counter), account->privileges())),
          account_(std::move(account)),
          first_handle_(first_handle) {}
    Application(const Application&) = delete;
    Application& operator=(const Application&) = delete;
    ~Application();

    const std::shared_ptr<emulator::Hsm>& hsm() const { return hsm_; }
    Account& account() const { return *account_; }

    // Throws unless the client may still use the session's slot.
    std::shared_ptr<emulator::Session> session(CK_SESSION_HANDLE handle) const;
    // Each throws if the client has as much as it may.
    void require_room_for_session(const ClientLimits& limits) const;
    void require_memory(const ClientLimits& limits) const;
    // Brings the account up to date after a call, which may have been on this session.
    void settle(CK_SESSION_HANDLE touched);

    // Adds nothing for a handle that leads nowhere.
    void describe(emulator::Partition& partition, CK_OBJECT_HANDLE handle, v1::Reply& reply, bool in_full = true) const;
    void restore(const v1::Request& request, const ClientLimits& limits, v1::Reply& reply);

private:
    void restore_login(const v1::Login& login, v1::Reply& reply);
    void restore_binding(const v1::Binding& binding, const ClientLimits& limits, v1::Reply& reply);

    std::shared_ptr<emulator::Hsm> hsm_;
    std::shared_ptr<Account> account_;
    CK_ULONG first_handle_;

    std::mutex mutex_;
    std::size_t sessions_ = 0;
    std::size_t memory_ = 0;
    std::map<CK_SESSION_HANDLE, std::size_t> held_; // by operations in parts
};

} // namespace clhsm::server
