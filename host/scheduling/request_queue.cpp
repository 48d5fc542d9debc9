#include "host/scheduling/request_queue.h"

#include "host/error.h"
#include "host/scheduling/gathered_batch.h"

namespace clhsm::host {
namespace {

// A larger batch gains less from company than the copy costs.
constexpr std::size_t largest_gathered = 4096;
// Fewer would leave vector lanes empty, and do better to wait for the run that is under way.
constexpr std::size_t worth_another_run = 8;
// A driver takes its calls one at a time, so more runs at once would only be smaller and no sooner done.
constexpr std::size_t runs_on_devices = 8;

} // namespace

RequestQueue::~RequestQueue() {
    std::unique_lock lock(mutex_);
    emptied_.wait(lock, [&] { return lines_.empty(); });
}

// An empty queue takes a batch of any size.
void RequestQueue::refuse_if_full(std::size_t items, Clock::time_point now) const {
    if (requests_ >= max_requests) throw Overloaded("65,536 requests are under way already");
    if (requests_ != 0 && items_ + items > limits_.queue_items)
        throw Overloaded("the items under way would be more than queue_items");
    if (limits_.latency_budget && !waiting_since_.empty() &&
        now - waiting_since_.begin()->second > *limits_.latency_budget)
        throw Overloaded("earlier requests have been waiting for longer than latency_budget_ms");
}

void RequestQueue::submit(Request request) {
    const Operation& operation = *request.batch.operation;
    const std::size_t items = request.batch.count;
    const bool is_large = operation.identity() == nullptr || items > largest_gathered;
    const auto errand = request.is_awaited ? nullptr : std::make_shared<Errand>(limits_.start_timeout());
    const Clock::time_point now = Clock::now();

    const std::lock_guard lock(mutex_);
    refuse_if_full(items, now);
    const std::uint64_t number = ++last_number_;
    const Kind kind = is_large ? Kind(nullptr, nullptr, number) : Kind(operation.pipeline(), operation.identity(), 0);
    Line& line = lines_[kind];
    const std::size_t before = line.waiting.size();
    line.items += items;
    try {
        if (limits_.latency_budget) waiting_since_.emplace(number, now);
        line.waiting.push_back({std::move(request), number, errand});
        call_helper(kind, line);
    } catch (...) {
        waiting_since_.erase(number);
        line.waiting.resize(before);
        line.items -= items;
        if (before == 0 && !line.is_active()) lines_.erase(kind);
        throw;
    }
    requests_++;
    items_ += items;
    large_ += is_large ? 1 : 0;
}

void RequestQueue::call_helper(const Kind& kind, Line& line) {
    const std::size_t most_runs = scheduler_.has_devices() ? std::min(runs_on_devices, pool_.size()) : pool_.size();
    if (line.is_posted || line.waiting.empty()) return;
    if (line.is_active() && (line.items < worth_another_run || line.running >= most_runs)) return;
    pool_.post([this, kind] { serve(kind); });
    line.is_posted = true;
}

void RequestQueue::serve(const Kind& kind) {
    const Pipeline* pipeline = std::get<0>(kind);
    std::size_t most = 0;
    try {
        if (pipeline != nullptr) most = scheduler_.gathering_limit(*pipeline);
    } catch (const DeviceError&) {
        most = 0; // the run will meet the same error
    }

    std::vector<Entry> taken;
    std::size_t items = 0;
    std::unique_lock lock(mutex_);
    Line& line = lines_.at(kind);
    do {
        items += line.waiting.front().request.batch.count;
        waiting_since_.erase(line.waiting.front().number);
        taken.push_back(std::move(line.waiting.front()));
        line.waiting.pop_front();
    } while (!line.waiting.empty() && items + line.waiting.front().request.batch.count <= most);
    line.items -= items;
    line.running++;
    line.is_posted = false;
    call_helper(kind, line);
    lock.unlock();

    const std::exception_ptr failure = run_together(taken);

    // There is room again before anyone hears that their request is done.
    lock.lock();
    requests_ -= taken.size();
    items_ -= items;
    large_ -= pipeline == nullptr ? 1 : 0;
    line.running--;
    line.reporting++;
    call_helper(kind, line);
    lock.unlock();
    for (Entry& entry : taken) std::exchange(entry.request, {}).done(failure);

    // Until now the first caller to come back could not get a run to itself.
    lock.lock();
    line.reporting--;
    call_helper(kind, line);
    if (!line.is_active() && line.waiting.empty()) lines_.erase(kind);
    if (lines_.empty()) emptied_.notify_all();
}

std::exception_ptr RequestQueue::run_together(std::span<const Entry> entries) try {
    std::vector<const Batch*> batches;
    for (const Entry& entry : entries) {
        if (entry.request.is_dropped == nullptr || !*entry.request.is_dropped) batches.push_back(&entry.request.batch);
    }
    if (batches.size() == 1) scheduler_.run(*batches.front());
    if (batches.size() <= 1) return nullptr;
    const GatheredBatch gathered(batches);
    scheduler_.run(gathered.batch());
    gathered.scatter();
    return nullptr;
} catch (...) {
    return std::current_exception();
}

} // namespace clhsm::host
