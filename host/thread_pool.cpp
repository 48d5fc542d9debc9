#include "host/thread_pool.h"

#include "support/handles.h"

#include <csignal>

namespace clhsm::host {
namespace {

std::exception_ptr attempt(const std::function<void()>& work) {
    try {
        work();
        return nullptr;
    } catch (...) {
        return std::current_exception();
    }
}

} // namespace

struct ThreadPool::Job {
    const std::function<void()>& work;
    std::size_t running = 0;
    std::exception_ptr failure{};
};

ThreadPool::~ThreadPool() {
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
    }
    offered_.notify_all();
    for (std::thread& helper : helpers_) helper.join();
}

void ThreadPool::run(std::size_t threads, const std::function<void()>& work) {
    if (threads <= 1) return work();

    Job job{work};
    std::unique_lock lock(mutex_);
    start_helpers(threads - 1);
    offers_.insert(offers_.end(), threads - 1, &job);
    lock.unlock();
    offered_.notify_all();

    const std::exception_ptr failure = attempt(work);

    lock.lock();
    std::erase(offers_, &job);
    finished_.wait(lock, [&] { return job.running == 0; });
    if (failure) std::rethrow_exception(failure);
    if (job.failure) std::rethrow_exception(job.failure);
}

void ThreadPool::start_helpers(std::size_t count) {
    if (helpers_.size() >= count) return;

    // The host program's signals belong to its own threads.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const ScopeExit restore([&] { pthread_sigmask(SIG_SETMASK, &before, nullptr); });
    try {
        while (helpers_.size() < count) helpers_.emplace_back([this] { help(); });
    } catch (const std::system_error&) {
        return; // a limit on threads makes the batch slower, not wrong
    }
}

void ThreadPool::help() {
    std::unique_lock lock(mutex_);
    while (true) {
        offered_.wait(lock, [&] { return stopping_ || !offers_.empty(); });
        if (stopping_) return;
        Job& job = *offers_.front();
        offers_.pop_front();
        job.running++;
        lock.unlock();
        std::exception_ptr failure = attempt(job.work);
        lock.lock();
        if (failure) job.failure = std::move(failure);
        if (--job.running == 0) finished_.notify_all();
    }
}

} // namespace clhsm::host
