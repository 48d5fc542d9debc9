#pragma once

#include "network/server/group/log_exchange.h"
#include "support/periodic.h"

namespace clhsm::server {

// Brings partitions and clients from other members to this one.
class Follower {
public:
    Follower(const Settings& settings, Membership& membership, Holdings& holdings, Peers& peers, LogExchange& logs)
        : heartbeat_(settings.heartbeat()),
          patience_(std::chrono::seconds(std::max<std::size_t>(settings.lease_seconds / 2, 60))),
          membership_(membership),
          holdings_(holdings),
          peers_(peers),
          logs_(logs) {}

    // For one thread. Unless this is the primary, it waits for the primary's next change or heartbeat, and takes it.
    // Returns the pause before the next call.
    Periodic::Pause follow();
    // Takes what the source has and this home lacks, where that loses nothing. Returns why it left anything out.
    std::string take_newer(const Membership::Source& source);

private:
    // `whole` gets all of the pieces.
    grpc::Status fetch(const std::string& address, const v1::FollowRequest& request, v1::StatePiece& whole);
    // Throws std::runtime_error. Returns how long taking a change took.
    Periodic::Pause follow_from(const std::string& address);

    Periodic::Pause heartbeat_;
    Periodic::Pause patience_;
    Membership& membership_;
    Holdings& holdings_;
    Peers& peers_;
    LogExchange& logs_;
    std::string taken_state_; // the primary's
    std::string own_state_;   // after taking that
};

// The other side: sends this member's state, once it is not the one that is named.
grpc::Status send_state(Membership& membership, Holdings& holdings, const v1::FollowRequest& request,
                        grpc::ServerWriter<v1::StatePiece>& writer, const std::function<grpc::Status()>& check_caller);

} // namespace clhsm::server
