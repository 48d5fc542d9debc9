#pragma once

#include "network/server/group/follower.h"
#include "network/server/group/greeter.h"
#include "network/server/idle_watch.h"

namespace clhsm::server {

// This server as a member of its group, which may have no other. It runs the threads that keep it in step.
class Group {
public:
    // It calls no one yet. Throws if the settings do not fit the home.
    Group(const Settings& settings, emulator::Store& store, Accounts& accounts, Lockouts& lockouts, Metrics& metrics);
    Group(const Group&) = delete;
    Group& operator=(const Group&) = delete;
    ~Group();

    // Asks the other members, and returns once it knows whether it may serve. The server must be listening.
    void join(const IdleWatch& idle);
    // After that, it ends the long pauses of an idle server.
    void wake();

    // Any number of threads may use these at once.
    const std::optional<network::Credentials>& credentials() const { return credentials_; }
    Membership& membership() { return membership_; }
    Holdings& holdings() { return holdings_; }
    Greeter& greeter() { return greeter_; }
    LogExchange& log_exchange() { return logs_; }

private:
    void review();
    void promote();
    void answer_promotion_request();
    void take_newer_changes();
    Periodic::Pause tend();
    Periodic::Pause copy_logs();

    std::filesystem::path home_;
    Periodic::Pause period_;
    Accounts& accounts_;
    Lockouts& lockouts_;
    std::optional<network::Credentials> credentials_;
    Holdings holdings_;
    Membership membership_;
    Peers peers_{credentials_};
    Greeter greeter_;
    LogExchange logs_;
    Follower follower_;

    std::uint64_t known_promotion_ = 0;
    bool has_missed_authority_ = false;
    std::map<std::string, std::pair<Tips, Membership::Time>> tried_; // by address: what was last asked for, and when
    std::optional<Periodic> following_;
    std::optional<Periodic> taking_;
    std::optional<Periodic> reviewing_;
    std::optional<Periodic> copying_;
};

} // namespace clhsm::server
