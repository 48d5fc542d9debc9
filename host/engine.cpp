#include "host/engine.h"

#include "host/error.h"
#include "host/scheduling/batch_queue.h"
#include "host/scheduling/core_gathering.h"
#include "host/scheduling/gathered_batch.h"
#include "host/scheduling/gathering_policy.h"
#include "support/stack.h"

namespace clhsm::host {
namespace {

void check_size(const Batch& batch) {
    if (batch.count > max_batch_items) throw std::length_error("a batch has at most 2^24 items");
}

// A lone call that is quicker than a thread's sleep and waking never gains by it.
bool is_worth_gathering(const Operation& operation) {
    return operation.identity() != nullptr && operation.pipeline()->costs.openssl_time >= Seconds(5e-6);
}

} // namespace

struct Engine::Parts {
    explicit Parts(Settings given)
        : settings(std::move(given)),
          pool(settings.host_threads()),
          scheduler(settings, pool),
          queue(scheduler, pool, settings.limits) {}

    Settings settings;
    ThreadPool pool;
    Scheduler scheduler;
    BatchQueue queue;
    CoreGathering cores{[this](const Batch& batch) { scheduler.run_while_crowded(batch); }};
    // With fewer callers, each has a core to itself.
    std::size_t crowd = settings.forces_openssl() ? SIZE_MAX : usable_cores() + 1;
    // The single calls that have begun, times 2^32, plus those that are under way. One count costs less than two.
    alignas(64) std::atomic<std::uint64_t> single_calls{0};
    alignas(64) GatheringPolicy gathering;
};

Engine::Engine(Settings settings) {
    watch_for_exit();
    parts_ = std::make_unique<Parts>(std::move(settings));
}

Engine::~Engine() {
    parts_.reset();
    wait_for_background_work();
}

void Engine::run(const Batch& batch) {
    check_size(batch);
    if (batch.count != 1 || !is_worth_gathering(*batch.operation)) return parts_->scheduler.run(batch);

    const std::uint64_t calls = parts_->single_calls += (std::uint64_t{1} << 32) + 1;
    const ScopeExit leave([&] { parts_->single_calls--; });
    const Gathering way = static_cast<std::uint32_t>(calls) < parts_->crowd || is_ending()
                              ? Gathering::none
                              : parts_->gathering.way_for(Clock::now(), static_cast<std::uint32_t>(calls >> 32));
    if (way == Gathering::on_cores && stack_has_room(kernel_stack_size)) return parts_->cores.run(batch);
    if (way != Gathering::in_queue || !run_in_queue(batch)) parts_->scheduler.run(batch);
}

// False if the queue has no threads or no room, or would keep the call waiting.
bool Engine::run_in_queue(const Batch& batch) {
    if (!parts_->settings.may_start_threads || parts_->queue.has_large_work()) return false;
    Waiter waiter;
    try {
        parts_->queue.submit(
            {batch, [&waiter](const std::exception_ptr& failure) { waiter.wake(failure); }, nullptr, true});
    } catch (const std::runtime_error&) {
        return false;
    }
    waiter.wait();
    return true;
}

Status Engine::run_one(const Operation& operation, const InputColumns& inputs, ByteSpan& output) {
    std::uint32_t status = 0;
    std::uint32_t size = 0;
    run({&operation, 1, inputs, {{output, output.size()}, &size}, &status});
    if (static_cast<Status>(status) == Status::ok) output = output.first(size);
    return static_cast<Status>(status);
}

void Engine::run_together(std::span<const Batch*> batches) {
    while (!batches.empty()) {
        const Operation& operation = *batches.front()->operation;
        const auto others = std::partition(batches.begin() + 1, batches.end(), [&](const Batch* batch) {
            return can_gather(operation, *batch->operation);
        });
        const auto count = static_cast<std::size_t>(others - batches.begin());
        run_as_one(batches.first(count), [&](const Batch& batch) { parts_->scheduler.run_while_crowded(batch); });
        batches = batches.subspan(count);
    }
}

void Engine::submit(AsyncBatch request) {
    check_size(request.batch);
    if (parts_->settings.may_start_threads && !is_ending()) return parts_->queue.submit(std::move(request));
    request.done(attempt([&] { parts_->scheduler.run(request.batch); }));
}

void Engine::warm_up(const Operation& operation) {
    if (const Pipeline* pipeline = operation.pipeline()) parts_->scheduler.warm_up(*pipeline);
}

std::string Engine::describe(const Operation& operation, std::size_t count, bool saves_cpu) {
    return parts_->scheduler.describe(operation, count, saves_cpu);
}

EngineStatus Engine::status() {
    EngineStatus status{{}, parts_->queue.items()};
    for (const auto& supervisor : parts_->scheduler.supervisors())
        status.devices.push_back({supervisor->device().name, supervisor->is_set_aside()});
    return status;
}

std::shared_ptr<std::uint8_t> Engine::allocate(std::size_t size) {
    try {
        if (const auto device = parts_->scheduler.device_for_buffers()) return device->allocate_pinned(size);
    } catch (const DeviceError& error) {
        parts_->settings.log(std::string("a buffer is not pinned: ") + error.what());
    }
    auto* start = static_cast<std::uint8_t*>(std::malloc(size));
    if (start == nullptr) throw std::bad_alloc();
    return {start, [size](std::uint8_t* memory) {
                wipe(memory, size);
                std::free(memory);
            }};
}

} // namespace clhsm::host
