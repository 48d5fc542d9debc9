#pragma once

#include "network/client/dialer.h"
#include "network/client/line.h"

namespace clhsm::remote {

// What all of a client's connections have in common.
struct LineSettings {
    std::shared_ptr<SSL_CTX> tls;                   // null for Unix sockets
    std::function<bool(const std::string&)> admits; // a member, by its fingerprint
    Milliseconds silence{};                         // after which a member counts as gone
    std::function<void()> on_surplus;               // asks for `close_surplus` to be called in a while
};

// The connections to one member. Any number of threads may call it at once.
class LinePool {
public:
    LinePool(const network::Address& address, LineSettings settings)
        : dialer_(address), settings_(std::move(settings)) {}

    Timeouts timeouts(Deadline deadline, int cancel = -1) const { return {deadline, settings_.silence, cancel}; }
    // As the member has last said, or 1.
    std::size_t server_cores() const { return server_cores_; }

    // A new one, which is then the caller's.
    Failure open(std::unique_ptr<Line>& line, Timeouts timeouts);
    // Lends `use` one that no other thread is using.
    Failure lend(const Timeouts& timeouts, const std::function<Failure(Line&)>& use);
    // Closes those that have been idle for some seconds, except for one. True while there are still several.
    bool close_surplus();

private:
    struct Idle {
        std::unique_ptr<Line> line;
        std::uint64_t moves = 0; // the dialer's, when it was opened
        Clock::time_point since{};
    };

    Idle take_idle();
    void note(const Failure& failure);

    Dialer dialer_;
    LineSettings settings_;
    std::atomic<std::size_t> server_cores_{1};
    std::atomic<bool> was_silent_{false};
    std::atomic<std::size_t> lent_{0};

    std::mutex mutex_;
    std::vector<Idle> idle_; // the latest is last
};

} // namespace clhsm::remote
