#include "host/scheduling/batch_queue.h"

#include "host/error.h"
#include "host/scheduling/gathered_batch.h"

namespace clhsm::host {
namespace {

// A larger batch gains less from company than the copy costs.
constexpr std::size_t largest_gathered = 4096;
// For each run that is under way. Fewer would leave vector lanes empty, and do better to wait for one to end.
constexpr std::size_t worth_another_run = 8;
// A driver takes its calls one at a time, so more runs at once would only be smaller and no sooner done.
constexpr std::size_t runs_on_devices = 8;

} // namespace

BatchQueue::~BatchQueue() {
    std::unique_lock lock(mutex_);
    emptied_.wait(lock, [&] { return lines_.empty(); });
}

// An empty queue takes a batch of any size.
void BatchQueue::refuse_if_full(std::size_t items, Clock::time_point now) const {
    if (requests_ >= max_requests) throw Overloaded("65,536 requests are under way already");
    if (requests_ != 0 && items_ + items > limits_.queue_items)
        throw Overloaded("the items under way would be more than queue_items");
    if (limits_.latency_budget && !waiting_since_.empty() &&
        now - waiting_since_.begin()->second > *limits_.latency_budget)
        throw Overloaded("earlier requests have been waiting for longer than latency_budget_ms");
}

// It is held for less time than a thread takes to sleep and wake.
std::unique_lock<std::mutex> BatchQueue::locked() {
    std::unique_lock lock(mutex_, std::try_to_lock);
    for (const Clock::time_point limit = lock ? Clock::time_point() : later(Clock::now(), Seconds(10e-6)); !lock;) {
        if (!lock.try_lock() && Clock::now() >= limit) lock.lock();
    }
    return lock;
}

void BatchQueue::submit(AsyncBatch request) {
    const Operation& operation = *request.batch.operation;
    const std::size_t items = request.batch.count;
    const bool is_large = operation.identity() == nullptr || items > largest_gathered;
    const auto pending = request.is_awaited ? nullptr : std::make_shared<BackgroundWork>(limits_.start_timeout());
    std::list<Entry> entry;
    entry.push_back({std::move(request), 0, pending});
    const Clock::time_point now = Clock::now();

    std::unique_lock lock = locked();
    refuse_if_full(items, now);
    const std::uint64_t number = entry.front().number = ++last_number_;
    const Kind kind = is_large ? Kind(nullptr, nullptr, number) : Kind(operation.pipeline(), operation.identity(), 0);
    Line& line = lines_[kind];
    const bool is_idle = !line.is_active() && !line.is_posted;
    try {
        if (limits_.latency_budget) waiting_since_.emplace(number, now);
        if (is_idle) call_helper(kind, line);
    } catch (...) {
        waiting_since_.erase(number);
        if (is_idle) lines_.erase(kind);
        throw;
    }
    line.waiting.splice(line.waiting.end(), entry);
    line.items += items;
    requests_++;
    items_ += items;
    large_ += is_large ? 1 : 0;
    release(lock, kind, line);
    if (is_idle) pool_.wake_one();
}

bool BatchQueue::needs_helper(const Line& line) const {
    if (line.is_posted || line.waiting.empty()) return false;
    const std::size_t most_runs = scheduler_.has_devices() ? std::min(runs_on_devices, pool_.size()) : pool_.size();
    return line.items >= worth_another_run * (line.running + line.reporting) && line.running < most_runs;
}

void BatchQueue::call_helper(const Kind& kind, Line& line) {
    pool_.enqueue([this, kind] { serve(kind); });
    line.is_posted = true;
}

// Only for a line that is being served, whose last run takes whatever no helper could be called for.
void BatchQueue::release(std::unique_lock<std::mutex>& lock, const Kind& kind, Line& line) {
    const bool is_needed = needs_helper(line);
    try {
        if (is_needed) call_helper(kind, line);
    } catch (const std::exception&) {
        line.is_posted = false;
    }
    lock.unlock();
    if (is_needed) pool_.wake_one();
}

void BatchQueue::serve(const Kind& kind) {
    std::size_t most = 0;
    try {
        if (const Pipeline* pipeline = std::get<0>(kind)) most = scheduler_.gathering_limit(*pipeline);
    } catch (const std::exception&) {
        most = 0; // the run will meet the same error
    }
    while (serve_once(kind, most)) continue;
}

// True if this thread must serve the line again.
bool BatchQueue::serve_once(const Kind& kind, std::size_t most) {
    std::list<Entry> taken;
    std::size_t items = 0;
    std::unique_lock lock = locked();
    Line& line = lines_.at(kind);
    const auto fits = [&](const Batch& next) {
        return items + next.count <= most && can_gather(*taken.front().request.batch.operation, *next.operation);
    };
    do {
        items += line.waiting.front().request.batch.count;
        waiting_since_.erase(line.waiting.front().number);
        taken.splice(taken.end(), line.waiting, line.waiting.begin());
    } while (!line.waiting.empty() && fits(line.waiting.front().request.batch));
    line.items -= items;
    line.running++;
    line.is_posted = false;
    release(lock, kind, line);

    const std::exception_ptr failure = run_together(taken);

    // There is room again before anyone hears that their request is done.
    lock = locked();
    requests_ -= taken.size();
    items_ -= items;
    large_ -= std::get<0>(kind) == nullptr ? 1 : 0;
    line.running--;
    line.reporting++;
    release(lock, kind, line);
    for (; !taken.empty(); taken.pop_front()) taken.front().request.done(failure);

    // Until now the first caller to come back could not get a run to itself.
    lock = locked();
    line.reporting--;
    try {
        // At the back of the pool's queue, so that other lines get their turn.
        if (needs_helper(line)) call_helper(kind, line);
    } catch (const std::exception&) {
        return line.is_posted = true;
    }
    if (!line.is_active() && line.waiting.empty()) lines_.erase(kind);
    if (lines_.empty()) emptied_.notify_all();
    // This thread is about to be free, so no other need be woken.
    return false;
}

std::exception_ptr BatchQueue::run_together(const std::list<Entry>& entries) try {
    std::vector<const Batch*> batches;
    for (const Entry& entry : entries) {
        if (entry.request.is_dropped == nullptr || !*entry.request.is_dropped) batches.push_back(&entry.request.batch);
    }
    run_as_one(batches, [&](const Batch& batch) { scheduler_.run(batch); });
    return nullptr;
} catch (...) {
    return std::current_exception();
}

} // namespace clhsm::host
