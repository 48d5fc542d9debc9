#include "host/threads/background.h"

#include "host/crypto/library.h"
#include "support/handles.h"
#include "support/signals.h"

#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <future>
#include <map>

namespace clhsm::host {
namespace {

constexpr Seconds longest_wait(30);

struct AllBackgroundWork {
    pid_t process = getpid();
    std::atomic<bool> is_ending{false};
    std::mutex mutex;
    std::condition_variable finished;
    std::map<std::uint64_t, Clock::time_point> deadlines;
    std::uint64_t next_number = 0;
    AllBackgroundWork* inherited = nullptr;
};

std::atomic<AllBackgroundWork*> latest_work{nullptr};

// A forked child has none of its parent's threads, and so starts a list of its own.
AllBackgroundWork& all_work() {
    AllBackgroundWork* known = latest_work;
    if (known != nullptr && known->process == getpid()) return *known;
    auto fresh = std::make_unique<AllBackgroundWork>();
    fresh->inherited = known;
    return latest_work.compare_exchange_strong(known, fresh.get()) ? *fresh.release() : *known;
}

} // namespace

std::thread start_thread(std::function<void()> work) {
    const BlockedSignals blocked;
    return std::thread([work = std::move(work)]() mutable {
        // A driver's LLVM gives the thread a signal stack of its own, which a sanitizer in the host would then free.
        stack_t original{};
        sigaltstack(nullptr, &original);
        work();
        sigaltstack(&original, nullptr);
    });
}

BackgroundWork::BackgroundWork(Seconds patience) {
    AllBackgroundWork& all = all_work();
    const std::lock_guard lock(all.mutex);
    number_ = all.next_number++;
    all.deadlines.emplace(number_, later(Clock::now(), patience));
}

BackgroundWork::~BackgroundWork() {
    AllBackgroundWork& all = *latest_work;
    const std::lock_guard lock(all.mutex);
    all.deadlines.erase(number_);
    all.finished.notify_all();
}

void in_background(Seconds patience, std::function<void()> work) {
    start_thread([pending = std::make_shared<BackgroundWork>(patience), work = std::move(work)]() mutable {
        work();
        work = nullptr;
        // OpenSSL would otherwise release this thread's state after the work has ended, perhaps during its own
        // clean-up.
        if (crypto_is_running()) OPENSSL_thread_stop();
        pending.reset();
    }).detach();
}

bool run_within(Seconds patience, std::function<void()> work) {
    const auto task = std::make_shared<std::packaged_task<void()>>(std::move(work));
    std::future<void> done = task->get_future();
    in_background(patience, [task] { (*task)(); });
    if (done.wait_for(patience) != std::future_status::ready) return false;
    done.get();
    return true;
}

void wait_for_background_work() {
    AllBackgroundWork& all = all_work();
    const Clock::time_point limit = later(Clock::now(), longest_wait);
    std::unique_lock lock(all.mutex);
    while (true) {
        Clock::time_point last;
        for (const auto& entry : all.deadlines) last = std::max(last, entry.second);
        if (Clock::now() >= std::min(last, limit)) break;
        all.finished.wait_until(lock, std::min(last, limit));
    }
    all.deadlines.clear(); // so that the next exit handler does not wait for the same ones
}

void watch_for_exit() {
    static const bool is_registered = std::atexit(end_background) == 0 && OPENSSL_atexit(end_background) == 1;
    if (!is_registered) throw std::bad_alloc();

    // A driver's compiler adds exit handlers while it builds, and they would run before the one above. Only the
    // main thread's own destructors are sure to come first.
    if (gettid() != getpid()) return;
    thread_local const ScopeExit at_exit(&end_background);
}

void end_background() {
    all_work().is_ending = true;
    wait_for_background_work();
}

bool is_ending() {
    const AllBackgroundWork* known = latest_work;
    return known != nullptr && known->is_ending && known->process == getpid();
}

} // namespace clhsm::host
