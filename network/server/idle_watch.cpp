#include "network/server/idle_watch.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <cstring>

namespace clhsm::server {
namespace {

using namespace std::chrono_literals;

constexpr Periodic::Pause usual_pause = 100ms;
// Long enough to find that a process which has opened the store does not let go of it.
constexpr auto quiet_before_idle = 3s;

constexpr std::uint32_t home_is_gone = IN_MOVE_SELF | IN_DELETE_SELF | IN_UNMOUNT | IN_IGNORED;

} // namespace

IdleWatch::IdleWatch(std::filesystem::path home, const sigset_t& stops, Periodic::Pause longest_pause)
    : home_(std::move(home)),
      signals_([&] { return signalfd(-1, &stops, SFD_CLOEXEC); }),
      work_([] { return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK); }),
      longest_pause_(longest_pause) {
    try {
        home_events_ = network::Descriptor([] { return inotify_init1(IN_CLOEXEC | IN_NONBLOCK); });
    } catch (const network::ConnectionError&) { // the system allows no more, so the server keeps looking
    }
}

void IdleWatch::note_work() {
    if (!has_worked_ && !has_worked_.exchange(true) && is_idle_) eventfd_write(work_.number(), 1);
}

bool IdleWatch::home_was_touched() {
    // The home may be made, or replaced, after the server has started.
    bool was_touched = !watches_home_;
    if (!watches_home_)
        watches_home_ = inotify_add_watch(home_events_.number(), home_.c_str(), IN_ALL_EVENTS & ~IN_ACCESS) >= 0;
    std::array<char, 4096> events{};
    for (ssize_t size = 0; (size = read(home_events_.number(), events.data(), events.size())) > 0; was_touched = true) {
        inotify_event event{};
        for (std::size_t at = 0; at < static_cast<std::size_t>(size); at += sizeof event + event.len) {
            std::memcpy(&event, &events.at(at), sizeof event);
            watches_home_ = watches_home_ && (event.mask & home_is_gone) == 0;
        }
    }
    return was_touched;
}

bool IdleWatch::wait(bool may_idle, const std::function<void()>& on_waking) {
    // This is set before `has_worked_` is read, so that work in between is not missed.
    if (may_idle && watches_home_ && network::Clock::now() - last_work_ > quiet_before_idle) is_idle_ = true;
    std::array<pollfd, 3> watched{
        {{signals_.number(), POLLIN, 0}, {work_.number(), POLLIN, 0}, {home_events_.number(), POLLIN, 0}}};
    const auto pause = is_idle_ && (has_worked_ || !may_idle) ? 0ms : pause_for(usual_pause);
    poll(watched.data(), is_idle_ ? watched.size() : 1, static_cast<int>(pause.count()));

    eventfd_t unused = 0;
    eventfd_read(work_.number(), &unused);
    const bool was_touched = home_was_touched();
    if (has_worked_.exchange(false) || was_touched || !may_idle) {
        last_work_ = network::Clock::now();
        if (is_idle_.exchange(false)) on_waking();
    }
    return watched.front().revents == 0;
}

} // namespace clhsm::server
