#pragma once

#include "emulator/error.h"
#include "host/threads/clock.h"

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <optional>

namespace clhsm::emulator {

// What a session has under way with no caller waiting, and the outcomes that have not been collected.
// Any number of threads may call it at once.
class CompletionQueue {
public:
    static constexpr std::size_t capacity = 65536;

    struct Outcome {
        void* tag = nullptr;
        bool is_call = false; // of an asynchronous session, and not a batch
        bool is_forgotten = false;
        std::exception_ptr failure{};
    };
    // By the time at which each may be collected, which the partition's pace can put in the future.
    using Outcomes = std::multimap<host::Clock::time_point, Outcome>;
    // Room for one outcome, so that giving it cannot fail.
    using Ticket = Outcomes::iterator;

    CompletionQueue() = default;
    CompletionQueue(const CompletionQueue&) = delete;
    CompletionQueue& operator=(const CompletionQueue&) = delete;
    ~CompletionQueue();

    // Throws CKR_CLHSM_BUSY or CKR_SESSION_CLOSED.
    Ticket expect(void* tag, bool is_call);
    void fulfil(Ticket ticket, host::Clock::time_point not_before, const std::exception_ptr& failure);
    // For a ticket whose work was never started.
    void take_back(Ticket ticket);

    // Gives the batches' outcomes that are due, at most `most`, to `take`.
    void collect(std::size_t most, const std::function<void(const Outcome&)>& take);
    std::optional<Outcome> collect_call(void* tag);
    void forget_call(void* tag);

    // Readable while an outcome is due.
    int descriptor();

    // Drops what has not started, and waits for what has.
    void close();
    const std::atomic<bool>& is_closed() const { return is_closed_; }

private:
    static Outcomes::iterator find_call(Outcomes& outcomes, void* tag);
    void set_timer();

    std::mutex mutex_;
    std::condition_variable emptied_;
    Outcomes under_way_;
    Outcomes ready_;
    std::atomic<bool> is_closed_{false};
    int timer_ = -1;
    std::optional<host::Clock::time_point> timer_set_for_;
};

} // namespace clhsm::emulator
