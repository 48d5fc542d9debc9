#include "host/threads/thread_pool.h"

#include "host/threads/background.h"

#include <utility>

namespace clhsm::host {

std::exception_ptr attempt(const std::function<void()>& work) {
    try {
        work();
        return nullptr;
    } catch (...) {
        return std::current_exception();
    }
}

struct ThreadPool::Shared {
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

    Shared shared{work};
    std::unique_lock lock(mutex_);
    offers_.insert(offers_.end(), threads - 1, &shared);
    start_helpers();
    const bool needs_all = threads >= helpers_.size();
    lock.unlock();
    if (needs_all) offered_.notify_all();
    for (std::size_t woken = 1; woken < threads && !needs_all; woken++) offered_.notify_one();

    const std::exception_ptr failure = attempt(work);

    lock.lock();
    std::erase(offers_, &shared);
    finished_.wait(lock, [&] { return shared.running == 0; });
    if (failure) std::rethrow_exception(failure);
    if (shared.failure) std::rethrow_exception(shared.failure);
}

void ThreadPool::post(std::function<void()> task) {
    enqueue(std::move(task));
    wake_one();
}

void ThreadPool::enqueue(std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    start_helpers();
    if (helpers_.empty()) {
        tasks_.pop_back();
        throw std::runtime_error("no thread can be started");
    }
}

void ThreadPool::start_helpers() {
    try {
        while (!stopping_ && helpers_.size() < std::min(size_, busy_ + offers_.size() + tasks_.size())) {
            helpers_.reserve(size_);
            helpers_.push_back(start_thread([this] { help(); }));
        }
    } catch (const std::exception&) {
        return; // a limit on threads makes the work slower, not wrong
    }
}

void ThreadPool::help() {
    std::unique_lock lock(mutex_);
    while (true) {
        offered_.wait(lock, [&] { return stopping_ || !offers_.empty() || !tasks_.empty(); });
        if (offers_.empty() && tasks_.empty()) return;
        busy_++;
        if (offers_.empty()) {
            std::function<void()> task = std::move(tasks_.front());
            tasks_.pop_front();
            lock.unlock();
            std::exchange(task, nullptr)();
            lock.lock();
        } else {
            Shared& shared = *offers_.front();
            offers_.pop_front();
            shared.running++;
            lock.unlock();
            std::exception_ptr failure = attempt(shared.work);
            lock.lock();
            if (failure) shared.failure = std::move(failure);
            if (--shared.running == 0) finished_.notify_all();
        }
        busy_--;
    }
}

} // namespace clhsm::host
