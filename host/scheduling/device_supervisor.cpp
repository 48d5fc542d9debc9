#include "host/scheduling/device_supervisor.h"

#include "host/cache/saved_tuning.h"
#include "host/error.h"
#include "host/threads/background.h"
#include "support/text.h"

#include <cmath>

namespace clhsm::host {
namespace {

// Each keeps its threads and its memory for as long as its driver hangs.
constexpr std::size_t most_hung_backends = 3;
constexpr double most_doublings = 6;

std::string speed_identity(const cl::Device& device, const Settings& settings) {
    return device.identity() + '\n' + settings.tuning.or_else(saved_tuning(settings.cache, device.identity())).text() +
           '\n' + std::to_string(std::min(usable_cores(), settings.limits.cpu_threads));
}

} // namespace

void DeviceSupervisor::Penalty::impose(const std::string& why, Seconds first_wait) {
    const Seconds longest = first_wait * std::exp2(most_doublings);
    const Clock::time_point now = Clock::now();
    wait = wait != Seconds(0) && now < later(until, longest) ? std::min(2 * wait, longest) : first_wait;
    until = later(now, wait);
    reason = why;
}

DeviceSupervisor::DeviceSupervisor(cl::Device device, const Settings& settings, std::shared_ptr<Occupancy> occupancy)
    : device_(std::move(device)),
      settings_(settings),
      occupancy_(std::move(occupancy)),
      record_(settings.cache, speed_identity(device_, settings), [this](const Pipeline& pipeline, std::size_t count) {
          return OpenClBackend::estimate(device_, pipeline, count);
      }) {}

std::shared_ptr<OpenClBackend> DeviceSupervisor::ready_for(const Pipeline& pipeline) {
    const std::lock_guard lock(mutex_);
    return states_[&pipeline].phase == Phase::ready ? backend_ : nullptr;
}

std::shared_ptr<OpenClBackend> DeviceSupervisor::backend() {
    const std::lock_guard lock(mutex_);
    return connect();
}

std::shared_ptr<OpenClBackend> DeviceSupervisor::connect() {
    std::erase_if(hung_, [](const std::weak_ptr<void>& token) { return token.expired(); });
    if (!backend_ && Clock::now() >= penalty_.until && hung_.size() < most_hung_backends) {
        const auto token = std::make_shared<bool>();
        token_ = token;
        backend_ = OpenClBackend::create(device_, settings_, token);
    }
    return backend_;
}

bool DeviceSupervisor::warm_up(const Pipeline& pipeline) {
    const std::lock_guard lock(mutex_);
    PipelineState& state = states_[&pipeline];
    if (state.phase != Phase::cold || Clock::now() < state.penalty.until || !connect())
        return state.phase == Phase::warming;
    try {
        in_background(settings_.limits.build_timeout(), [self = shared_from_this(), backend = backend_, &pipeline] {
            self->test_and_time(backend, pipeline);
        });
        state.phase = Phase::warming;
    } catch (const std::system_error&) {
        state.penalty.impose("no thread can be started for it", settings_.limits.retry_after);
    }
    return state.phase == Phase::warming;
}

// NOLINTNEXTLINE(bugprone-exception-escape): only for want of a few bytes of memory
void DeviceSupervisor::test_and_time(const std::shared_ptr<OpenClBackend>& backend, const Pipeline& pipeline) noexcept {
    // Timing a full load also checks the device under it, and sets up the queues that real batches will need.
    constexpr Seconds longest_trial(0.01);
    std::string fault;
    try {
        fault = backend->find_fault(pipeline);
        if (fault.empty()) record_.calibrate(*backend, pipeline, backend->items_under_way(pipeline), longest_trial);
        record_.save();
    } catch (const std::exception& error) {
        fault = error.what();
    }
    if (!fault.empty()) fault = self_test_failure("it", pipeline, fault);
    if (backend->health().is_stopped())
        return set_aside(*backend, fault.empty() ? "its driver does not answer" : fault);
    settle(*backend, pipeline, fault);
}

void DeviceSupervisor::settle(OpenClBackend& backend, const Pipeline& pipeline, const std::string& fault) {
    std::unique_lock lock(mutex_);
    if (&backend != backend_.get()) return;
    PipelineState& state = states_[&pipeline];
    state.phase = fault.empty() ? Phase::ready : Phase::cold;
    if (fault.empty()) {
        const bool was_aside = !std::exchange(penalty_.reason, {}).empty();
        if (!std::exchange(state.penalty.reason, {}).empty() || was_aside)
            settings_.log(device_.name + " is back in use for " + std::string(pipeline.name));
    } else {
        state.penalty.impose(fault, settings_.limits.retry_after);
        report(" gets no " + std::string(pipeline.name) + " work", state.penalty);
        // The fault may lie in the context, so the next try gets a new one if no other operation needs this.
        const auto is_cold = [](const auto& entry) { return entry.second.phase == Phase::cold; };
        if (std::all_of(states_.begin(), states_.end(), is_cold)) backend_.reset();
    }
    settled_.notify_all();
}

void DeviceSupervisor::set_aside(OpenClBackend& failed, const std::string& reason) {
    failed.health().stop(reason);
    const std::lock_guard lock(mutex_);
    if (&failed != backend_.get()) return;
    if (failed.health().has_hung()) hung_.push_back(token_);
    backend_.reset();
    for (auto& entry : states_) entry.second.phase = Phase::cold;
    penalty_.impose(reason, settings_.limits.retry_after);
    report(" is set aside", penalty_);
    settled_.notify_all();
}

void DeviceSupervisor::report(const std::string& what, const Penalty& penalty) const {
    if (is_ending()) return;
    settings_.log(device_.name + what + " for " + with_commas(std::ceil(penalty.wait.count())) +
                  " s: " + penalty.reason);
}

void DeviceSupervisor::wait_until_settled(const Pipeline& pipeline) {
    std::unique_lock lock(mutex_);
    settled_.wait(lock, [&] { return states_[&pipeline].phase != Phase::warming; });
}

std::string DeviceSupervisor::fault(const Pipeline& pipeline) {
    const std::lock_guard lock(mutex_);
    const Penalty& own = states_[&pipeline].penalty;
    return device_.name + " is set aside: " + (own.until > penalty_.until ? own.reason : penalty_.reason);
}

bool DeviceSupervisor::is_set_aside() {
    const std::lock_guard lock(mutex_);
    // The end of its wait does not show that it works again. Passing its tests does.
    return !penalty_.reason.empty() ||
           std::ranges::any_of(states_, [](const auto& entry) { return !entry.second.penalty.reason.empty(); });
}

void DeviceSupervisor::close() {
    {
        const std::lock_guard lock(mutex_);
        if (backend_) backend_->health().stop("it has been closed");
        backend_.reset();
        states_.clear();
        penalty_.until = Clock::time_point::max();
    }
    record_.save();
}

} // namespace clhsm::host
