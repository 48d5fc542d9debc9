#pragma once

#include "administration/administration.h"

namespace clhsm::admin {

// What clhsmd knows of one connection.
struct Connection {
    std::shared_ptr<emulator::Appliance> appliance;
    bool is_administrator = false;
    bool may_see_status = false;
    std::function<bool(CK_SLOT_ID)> may_use;
    Authenticate authenticate;
    // Empty while the server serves. Otherwise its keys and its list of clients may be out of date.
    std::function<std::string()> fault;
    std::function<GroupStatus()> status;
};

// Carries out one connection's verbs on the server's home, and decides what each needs. docs/reference/remote.md lists
// that. For one thread at a time.
class Service {
public:
    virtual ~Service() = default;

    // Throws std::runtime_error, which is an emulator::Error if it has a code.
    virtual std::string answer(ByteView request) = 0;
};

std::unique_ptr<Service> open_service(Connection connection);

} // namespace clhsm::admin
