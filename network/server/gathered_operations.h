#pragma once

#include "clhsm.pb.h"
#include "emulator/hsm.h"

#include <list>

namespace clhsm::server {

// The one-part operations of a bundle. Each is started and checked on its own, and then all are computed together.
class GatheredOperations {
public:
    // Takes the operation that the session has just started, unless it gains nothing by company. `owner` keeps the
    // session's partition alive.
    bool take(std::unique_ptr<emulator::Session>& session, std::shared_ptr<void> owner, const v1::Request& request,
              v1::Reply& reply);
    // Fills in the replies, except for those that have been given a failure meanwhile. `fail` gets them if it cannot.
    void run(host::Engine& engine,
             const std::function<void(const v1::Request&, v1::Reply&, const std::exception_ptr&)>& fail);

private:
    struct Entry {
        std::shared_ptr<void> owner;
        std::unique_ptr<emulator::Session> session;
        const v1::Request& request;
        v1::Reply& reply;
        emulator::StagedCall call;
        emulator::KeyUse::Reservation reservation{};
        Secret result{};
        std::uint32_t size = 0;
        std::uint32_t code = CKR_GENERAL_ERROR;
    };

    std::list<Entry> entries_;
};

} // namespace clhsm::server
