#include "network/wire/descriptor.h"

#include "support/handles.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <set>
#include <system_error>

namespace clhsm::network {
namespace {

struct OpenDescriptors {
    std::mutex mutex;
    std::set<int> numbers;
};

OpenDescriptors& open_descriptors() {
    static const Immortal<OpenDescriptors> all;
    return *all;
}

// A child never destroys the objects that it has inherited, so each number is closed only here.
void close_in_child() {
    for (const int number : std::exchange(open_descriptors().numbers, {})) close(number);
    open_descriptors().mutex.unlock();
}

} // namespace

void throw_system_error() { throw ConnectionError(std::generic_category().message(errno)); }

std::unique_lock<std::mutex> hold_off_forks() {
    [[maybe_unused]] static const int watches_forks = pthread_atfork(
        [] { open_descriptors().mutex.lock(); }, [] { open_descriptors().mutex.unlock(); }, close_in_child);
    return std::unique_lock(open_descriptors().mutex);
}

Descriptor::Descriptor(const std::function<int()>& open) {
    const auto no_fork = hold_off_forks();
    number_ = open();
    if (number_ < 0) throw_system_error();
    open_descriptors().numbers.insert(number_);
}

Descriptor::~Descriptor() {
    if (number_ < 0) return;
    const auto no_fork = hold_off_forks();
    open_descriptors().numbers.erase(number_);
    close(number_);
}

int Descriptor::release() {
    const auto no_fork = hold_off_forks();
    open_descriptors().numbers.erase(number_);
    return std::exchange(number_, -1);
}

bool Descriptor::is_ready(short events) const {
    pollfd watched{number_, events, 0};
    return poll(&watched, 1, 0) > 0;
}

void Descriptor::wait(short events, const Timeouts& timeouts) const {
    const Deadline end = std::min(timeouts.deadline, Clock::now() + timeouts.silence);
    std::array<pollfd, 2> watched{{{number_, events, 0}, {timeouts.cancel, POLLIN, 0}}};
    for (;;) {
        const auto left = std::chrono::ceil<Milliseconds>(end - Clock::now()).count();
        const int ready =
            poll(watched.data(), watched.size(), left > INT_MAX ? -1 : static_cast<int>(std::max(left, 0L)));
        if (ready < 0 && errno == EINTR) continue;
        if (ready < 0) throw_system_error();
        if (watched[0].revents != 0) return;
        if (ready == 0 && end != timeouts.deadline)
            throw ConnectionError("it does not answer", ConnectionError::silent);
        throw ConnectionError("it does not answer within timeout_ms", ConnectionError::late);
    }
}

Cancellation::Cancellation() : event_([] { return eventfd(0, EFD_CLOEXEC); }) {}

void Cancellation::signal() const { eventfd_write(event_.number(), 1); }

void set_tcp_options(const Descriptor& socket) {
    for (const auto& [level, name, value] : {std::array<int, 3>{IPPROTO_TCP, TCP_NODELAY, 1},
                                             {SOL_SOCKET, SO_KEEPALIVE, 1},
                                             {IPPROTO_TCP, TCP_KEEPIDLE, 30},
                                             {IPPROTO_TCP, TCP_KEEPINTVL, 10},
                                             {IPPROTO_TCP, TCP_KEEPCNT, 5}})
        setsockopt(socket.number(), level, name, &value, sizeof value);
}

} // namespace clhsm::network
