#include "network/client/line_pool.h"

namespace clhsm::remote {

Failure LinePool::open(std::unique_ptr<Line>& line, Timeouts timeouts) {
    // Calls do not wait again for a member that has gone. A greeting, which can be cancelled, finds out when it is
    // back.
    if (was_silent_ && timeouts.cancel < 0) timeouts.silence /= 4;
    v1::Welcome welcome;
    Failure failure;
    try {
        line = std::make_unique<Line>(dialer_.connect(timeouts));
        failure = line->start(settings_.tls.get(), settings_.admits, timeouts, welcome);
    } catch (const network::ConnectionError& error) {
        failure = failure_of(error, Failure::unsent);
    }
    if (!failure) server_cores_ = std::clamp<std::size_t>(welcome.cores(), 1, 256);
    note(failure);
    return failure;
}

void LinePool::note(const Failure& failure) {
    if (!failure && was_silent_) was_silent_ = false;
    if (!failure.is_silence) return;
    was_silent_ = true;
    std::unique_lock lock(mutex_);
    const std::vector<Idle> useless = std::exchange(idle_, {});
    lock.unlock();
}

LinePool::Idle LinePool::take_idle() {
    for (;;) {
        std::unique_lock lock(mutex_);
        if (idle_.empty()) return {};
        Idle taken = std::move(idle_.back());
        idle_.pop_back();
        lock.unlock();
        if (taken.moves == dialer_.moves() && !taken.line->has_ended()) return taken;
    }
}

Failure LinePool::lend(const Timeouts& timeouts, const std::function<Failure(Line&)>& use) {
    const bool has_company = lent_++ != 0;
    const ScopeExit count([&] { lent_--; });
    Idle own = take_idle();
    if (!own.line) {
        if (Failure failure = open(own.line, timeouts)) return failure;
        own.moves = dialer_.moves();
        if (has_company) settings_.on_surplus();
    }
    Failure failure = use(*own.line);
    note(failure);
    if (failure) return failure;
    own.since = Clock::now();
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(own));
    return {};
}

bool LinePool::close_surplus() {
    std::vector<Idle> surplus; // closed after the lock is given up
    const std::lock_guard lock(mutex_);
    const Clock::time_point too_old = Clock::now() - std::chrono::seconds(5);
    while (idle_.size() > 1 && idle_.front().since < too_old) {
        surplus.push_back(std::move(idle_.front()));
        idle_.erase(idle_.begin());
    }
    return idle_.size() + lent_ > 1;
}

} // namespace clhsm::remote
