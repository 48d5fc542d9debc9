#include "cli/input/signal_queue.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <system_error>

namespace clhsm::cli {

SignalQueue::SignalQueue(std::initializer_list<int> signals) {
    sigset_t set;
    sigemptyset(&set);
    for (const int signal : signals) sigaddset(&set, signal);
    descriptor_ = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), "cannot wait for signals");
    pthread_sigmask(SIG_BLOCK, &set, &before_);
}

SignalQueue::~SignalQueue() {
    close(descriptor_);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
}

int SignalQueue::wait_beside(int descriptor) const {
    std::array<pollfd, 2> both{{{descriptor_, POLLIN, 0}, {descriptor, POLLIN, 0}}};
    if (poll(both.data(), both.size(), -1) < 0 && errno != EINTR)
        throw std::system_error(errno, std::generic_category(), "cannot wait for input");
    signalfd_siginfo info{};
    const bool has_come = both[0].revents != 0 && read(descriptor_, &info, sizeof info) == sizeof info;
    return has_come ? static_cast<int>(info.ssi_signo) : 0;
}

} // namespace clhsm::cli
