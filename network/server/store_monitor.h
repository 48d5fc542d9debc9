#pragma once

#include "network/server/condition.h"
#include "network/server/dispatcher.h"
#include "network/server/idle_watch.h"

namespace clhsm::server {

// Watches the store for locks and damage, and keeps the clients' views of it fresh, so that no request has to.
class StoreMonitor {
public:
    StoreMonitor(emulator::Store& store, Dispatcher& dispatcher, const IdleWatch& idle);

    // Ends the long pauses of an idle server.
    void wake();

    // Any number of threads may call it at once.
    Condition condition() const;

private:
    Condition inspect();
    Periodic::Pause look();
    Periodic::Pause refresh_views();

    emulator::Store& store_;
    Dispatcher& dispatcher_;

    std::uint64_t stamp_ = 0;
    host::Clock::time_point last_change_ = host::Clock::now();
    host::Clock::time_point last_readable_ = last_change_;
    host::Clock::time_point last_writable_ = last_change_;
    std::optional<host::Clock::time_point> first_refusal_; // since then

    mutable std::mutex mutex_;
    Condition condition_;
    std::string damage_; // that a view has met

    std::optional<Periodic> looker_;
    std::optional<Periodic> refresher_;
};

} // namespace clhsm::server
