// Descriptors that no child inherits, and waiting for them.
#pragma once

#include "host/threads/clock.h"

#include <functional>
#include <mutex>
#include <stdexcept>
#include <utility>

namespace clhsm::network {

using host::Clock;
using Milliseconds = std::chrono::milliseconds;
using Deadline = Clock::time_point;

// A connection is of no more use after this.
class ConnectionError : public std::runtime_error {
public:
    enum Cause { failed, silent, late };

    explicit ConnectionError(const std::string& what, Cause cause = failed) : runtime_error(what), cause_(cause) {}
    Cause cause() const { return cause_; }

private:
    Cause cause_;
};

// Throws a ConnectionError for errno.
[[noreturn]] void throw_system_error();

struct Timeouts {
    Deadline deadline = Deadline::max();
    Milliseconds silence = std::chrono::hours(24 * 365 * 100); // the longest wait for the next byte
    int cancel = -1;                                           // a descriptor that is readable once the wait is to end
};

// While the lock is held, no thread forks. So no child inherits one of OpenSSL's locks from the middle of a handshake.
std::unique_lock<std::mutex> hold_off_forks();

// A forked child closes its copy, which would otherwise let it act as its parent and keep its parent's sessions open.
class Descriptor {
public:
    Descriptor() = default;
    // `open` gives a new descriptor, or -1 and errno, for which this throws.
    explicit Descriptor(const std::function<int()>& open);
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Descriptor();

    int number() const { return number_; }
    // The caller then owns it.
    int release();

    // For poll's events.
    bool is_ready(short events) const;
    void wait(short events, const Timeouts& timeouts) const;

private:
    int number_ = -1;
};

// Ends other threads' waits.
class Cancellation {
public:
    Cancellation();

    int number() const { return event_.number(); }
    void signal() const;

private:
    Descriptor event_;
};

// Has a TCP socket send at once, and notice within 90 seconds that its peer has vanished.
void set_tcp_options(const Descriptor& socket);

} // namespace clhsm::network
