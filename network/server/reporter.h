#pragma once

#include "network/server/dispatcher.h"
#include "network/server/group/group.h"
#include "network/server/use_recorder.h"

namespace clhsm::server {

// Gathers how the server stands, for its metrics, for the other members and for `clhsm status`.
class Reporter {
public:
    Reporter(emulator::Appliance& appliance, Dispatcher& dispatcher, Accounts& accounts, Lockouts& lockouts,
             Group& group, UseRecorder& recorder, Metrics& metrics)
        : appliance_(appliance),
          dispatcher_(dispatcher),
          accounts_(accounts),
          lockouts_(lockouts),
          group_(group),
          recorder_(recorder),
          metrics_(metrics) {}

    // For one thread.
    void report(const Condition& now);
    // Any number of threads may call it at once.
    admin::GroupStatus status();

private:
    std::vector<admin::ClientInfo> certificates();
    std::uint64_t items_a_second();

    emulator::Appliance& appliance_;
    Dispatcher& dispatcher_;
    Accounts& accounts_;
    Lockouts& lockouts_;
    Group& group_;
    UseRecorder& recorder_;
    Metrics& metrics_;
    std::deque<std::pair<host::Clock::time_point, double>> items_; // the total, over the last seconds
};

} // namespace clhsm::server
