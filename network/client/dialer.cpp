#include "network/client/dialer.h"

#include "support/signals.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <thread>

namespace clhsm::remote {
namespace {

using network::Clock;
using network::ConnectionError;
using network::Descriptor;

Descriptor connect_to(const network::SocketAddress& address, const network::Timeouts& timeouts) {
    Descriptor socket([&] { return address.open_socket(); });
    if (address.family() != AF_UNIX) network::set_tcp_options(socket);
    if (connect(socket.number(), address.data(), address.size()) == 0) return socket;
    if (errno != EINPROGRESS) network::throw_system_error();
    socket.wait(POLLOUT, timeouts);
    int error = 0;
    socklen_t size = sizeof error;
    if (getsockopt(socket.number(), SOL_SOCKET, SO_ERROR, &error, &size) == 0) errno = error;
    if (errno != 0) network::throw_system_error();
    return socket;
}

} // namespace

// A name server can take longer than a call may, and nothing interrupts getaddrinfo. So it has a thread of its own.
Dialer::Found Dialer::look_up(const network::Timeouts& timeouts) {
    if (!address_.is_name()) return address_.socket_addresses();
    const Clock::time_point now = Clock::now();
    std::unique_lock lock(mutex_);
    const auto is_ready = [&] { return found_.wait_for(std::chrono::seconds(0)) == std::future_status::ready; };
    if (!found_.valid() || (has_failed_ && now >= next_look_up_ && is_ready())) {
        std::packaged_task<Found()> task([address = address_] { return address.socket_addresses(); });
        std::future<Found> fresh = task.get_future();
        const BlockedSignals blocked;
        std::thread(std::move(task)).detach();
        found_ = std::move(fresh);
        next_look_up_ = now + std::chrono::seconds(1);
        has_failed_ = false;
    }
    const std::shared_future<Found> found = found_;
    lock.unlock();
    if (found.wait_until(std::min(timeouts.deadline, now + timeouts.silence)) != std::future_status::ready)
        throw ConnectionError("the name server does not answer", ConnectionError::late);
    return found.get();
}

Descriptor Dialer::connect(const network::Timeouts& timeouts) {
    Found all = look_up(timeouts);
    std::unique_lock lock(mutex_);
    const auto last_good = std::ranges::find(all, last_good_);
    const std::size_t first =
        !has_failed_ && last_good != all.end() ? static_cast<std::size_t>(last_good - all.begin()) : first_to_try_;
    for (std::size_t turn = 0; turn < all.size(); turn++) {
        const network::SocketAddress& address = all[(first + turn) % all.size()];
        lock.unlock();
        try {
            Descriptor socket = connect_to(address, timeouts);
            lock.lock();
            if (std::exchange(last_good_, address) != address) moves_++;
            first_to_try_ = first + turn;
            return socket;
        } catch (const ConnectionError& error) {
            lock.lock();
            has_failed_ = true;
            first_to_try_ = first + turn + 1;
            if (error.cause() != ConnectionError::failed || turn + 1 == all.size()) throw;
        }
    }
    has_failed_ = true;
    throw ConnectionError("its name cannot be resolved");
}

} // namespace clhsm::remote
