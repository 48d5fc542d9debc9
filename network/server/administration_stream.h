#pragma once

#include "administration/remote/service.h"
#include "network/server/lockouts.h"

namespace clhsm::server {

// What the rest of the server tells administrators.
struct Oversight {
    // Why it does not serve a client that knows of this promotion. Empty if it does.
    std::function<std::string(std::uint64_t promotion)> fault = [](std::uint64_t /*promotion*/) { return ""; };
    std::function<admin::GroupStatus()> status = [] { return admin::GroupStatus(); };
};

// The ADMINISTER requests of one connection. For one thread at a time.
class AdministrationStream {
public:
    AdministrationStream(const std::shared_ptr<emulator::Appliance>& appliance, std::shared_ptr<Account> account,
                         const ClientLimits& limits, Lockouts& lockouts, const Oversight& oversight);

    CK_RV serve(const v1::Request& request, v1::Reply& reply);

private:
    std::shared_ptr<Account> account_;
    std::unique_ptr<emulator::PinCounter> pin_counter_;
    std::unique_ptr<admin::Service> service_;
    Secret pieces_;
    std::uint64_t promotion_ = 0;
};

} // namespace clhsm::server
