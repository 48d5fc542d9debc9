#pragma once

#include "administration/administration.h"
#include "administration/remote/channel.h"

namespace clhsm::admin {

class RemoteAdministration : public Administration {
public:
    virtual GroupStatus status() = 0;
    // Shows the server that the caller holds the private half of its recovery key, which some verbs need.
    virtual void approve(const emulator::RecoveryKey& key) = 0;
};

// `so_pin` is asked for by verbs that need no login on the server's own machine.
std::unique_ptr<RemoteAdministration> open_remote(std::unique_ptr<Channel> channel, std::function<Secret()> so_pin);

} // namespace clhsm::admin
