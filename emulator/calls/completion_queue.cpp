#include "emulator/calls/completion_queue.h"

#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace clhsm::emulator {

using host::Clock;

CompletionQueue::~CompletionQueue() {
    if (timer_ >= 0) ::close(timer_);
}

CompletionQueue::Ticket CompletionQueue::expect(void* tag, bool is_call) {
    const std::lock_guard lock(mutex_);
    require(!is_closed_, CKR_SESSION_CLOSED, "the session has been closed");
    require(under_way_.size() + ready_.size() < capacity, CKR_CLHSM_BUSY,
            "the session has 65,536 batches that Complete has not returned");
    return under_way_.emplace(Clock::time_point(), Outcome{tag, is_call});
}

void CompletionQueue::fulfil(Ticket ticket, Clock::time_point not_before, const std::exception_ptr& failure) {
    const std::lock_guard lock(mutex_);
    Outcomes::node_type node = under_way_.extract(ticket);
    node.key() = not_before;
    node.mapped().failure = failure;
    if (!node.mapped().is_forgotten) ready_.insert(std::move(node));
    set_timer();
    if (under_way_.empty()) emptied_.notify_all();
}

void CompletionQueue::take_back(Ticket ticket) {
    const std::lock_guard lock(mutex_);
    under_way_.erase(ticket);
    if (under_way_.empty()) emptied_.notify_all();
}

void CompletionQueue::collect(std::size_t most, const std::function<void(const Outcome&)>& take) {
    const std::lock_guard lock(mutex_);
    const Clock::time_point now = Clock::now();
    for (auto entry = ready_.begin(); most != 0 && entry != ready_.end() && entry->first <= now;) {
        if (entry->second.is_call) {
            ++entry;
            continue;
        }
        take(entry->second);
        entry = ready_.erase(entry);
        most--;
    }
    set_timer();
}

CompletionQueue::Outcomes::iterator CompletionQueue::find_call(Outcomes& outcomes, void* tag) {
    return std::find_if(outcomes.begin(), outcomes.end(),
                        [&](const auto& entry) { return entry.second.is_call && entry.second.tag == tag; });
}

std::optional<CompletionQueue::Outcome> CompletionQueue::collect_call(void* tag) {
    const std::lock_guard lock(mutex_);
    const auto found = find_call(ready_, tag);
    if (found == ready_.end() || found->first > Clock::now()) return std::nullopt;
    Outcome outcome = ready_.extract(found).mapped();
    set_timer();
    return outcome;
}

void CompletionQueue::forget_call(void* tag) {
    const std::lock_guard lock(mutex_);
    if (const auto found = find_call(under_way_, tag); found != under_way_.end()) found->second.is_forgotten = true;
    if (const auto found = find_call(ready_, tag); found != ready_.end()) ready_.erase(found);
    set_timer();
}

int CompletionQueue::descriptor() {
    const std::lock_guard lock(mutex_);
    if (timer_ < 0) timer_ = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    require(timer_ >= 0, CKR_FUNCTION_FAILED, "the process can open no more descriptors");
    set_timer();
    return timer_;
}

// Setting it also makes it unreadable until then. A time of zero would turn it off.
void CompletionQueue::set_timer() {
    const auto first = ready_.empty() ? std::nullopt : std::optional(ready_.begin()->first);
    if (timer_ < 0 || std::exchange(timer_set_for_, first) == first) return;
    const std::int64_t time =
        first ? std::max<std::int64_t>(1, std::chrono::nanoseconds(first->time_since_epoch()).count()) : 0;
    const itimerspec setting{{}, {time / 1000000000, time % 1000000000}};
    timerfd_settime(timer_, TFD_TIMER_ABSTIME, &setting, nullptr);
}

void CompletionQueue::close() {
    std::unique_lock lock(mutex_);
    is_closed_ = true;
    emptied_.wait(lock, [&] { return under_way_.empty(); });
}

} // namespace clhsm::emulator
