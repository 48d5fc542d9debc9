#pragma once

#include "network/wire/descriptor.h"
#include "support/periodic.h"

#include <atomic>
#include <csignal>
#include <filesystem>

namespace clhsm::server {

// A server looks at its home ten times a second. This lets it stop while it has no requests and nothing touches the
// home, and has it go on at once when either changes.
class IdleWatch {
public:
    // An idle server still looks once in `longest_pause`, to renew its lease and to wipe what has expired.
    IdleWatch(std::filesystem::path home, const sigset_t& stops, Periodic::Pause longest_pause);

    // Any number of threads may call these two at once.
    void note_work();
    Periodic::Pause pause_for(Periodic::Pause usual) const {
        return is_idle_ ? std::max(usual, longest_pause_) : usual;
    }

    // For the main thread: waits until its next look. False once a signal has asked the server to stop. `on_waking`
    // must end the others' long pauses.
    bool wait(bool may_idle, const std::function<void()>& on_waking);

private:
    bool home_was_touched();

    std::filesystem::path home_;
    network::Descriptor signals_;
    network::Descriptor work_;
    network::Descriptor home_events_;
    Periodic::Pause longest_pause_;
    bool watches_home_ = false;
    network::Clock::time_point last_work_ = network::Clock::now();
    std::atomic<bool> has_worked_{false};
    std::atomic<bool> is_idle_{false};
};

} // namespace clhsm::server
