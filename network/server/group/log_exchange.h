#pragma once

#include "emulator/replication/log_copies.h"
#include "network/server/group/membership.h"
#include "network/server/group/peers.h"

namespace clhsm::server {

// Copies the other members' audit chains and counts of uses. Any number of threads may call it at once.
class LogExchange {
public:
    LogExchange(emulator::Store& store, Membership& membership, Peers& peers)
        : store_(store), membership_(membership), peers_(peers) {}

    // Takes one piece of each chain that this home lacks. True if there may be more.
    bool pull(const std::string& address, bool is_primary) noexcept;
    // The counts that have come with those and are news here, by slot.
    std::map<CK_SLOT_ID, std::vector<emulator::KeyUses>> take_uses();

    // The other side.
    void answer(const v1::LogRequest& request, v1::LogReply& reply);

private:
    std::string ask(const std::string& address, const std::string& piece);

    emulator::Store& store_;
    Membership& membership_;
    Peers& peers_;

    std::mutex mutex_;
    std::map<std::pair<std::string, CK_SLOT_ID>, std::vector<emulator::KeyUses>> uses_; // the latest from each address
    std::map<std::string, std::string> faults_;                                         // as the log has them
};

} // namespace clhsm::server
