#include "host/scheduling/scheduler.h"

#include "host/error.h"
#include "support/text.h"

namespace clhsm::host {
namespace {

// No GPU answers sooner than this.
constexpr Seconds least_device_time(0.0005);
// Starting one takes about this long, and is not worth it until as much work has come that it could have sped up.
constexpr Seconds starting_a_device(0.25);
// Planning takes a few microseconds, which would show in less than this.
constexpr Seconds least_planned_time(90e-6);
// In OpenSSL. The kernels take a millisecond or two for as much.
constexpr Seconds longest_thrifty_batch(0.004);
constexpr Seconds longest_batch_in_crowd(0.016);

// A long batch is planned anew after each round, so that devices can join it, leave it and rest.
constexpr Seconds usual_round(1);
constexpr Seconds round_while_warming(0.1);
constexpr Seconds round_on_shared_gpu(0.02);
constexpr Seconds usual_gathered_batch(0.004);

// Otherwise a core that fed a device would do more by itself, as with AES in counter mode.
bool is_worth_sending(const Pipeline& pipeline) { return pipeline.costs.openssl_time > pipeline.costs.packing_time; }

Seconds soonest(const BackendChoices& choices, std::size_t count) {
    Seconds best = Seconds::max();
    for (const Offer& offer : choices.offers) best = std::min(best, offer.time_for(count) + offer.delay);
    return best;
}

} // namespace

Scheduler::Scheduler(const Settings& settings, ThreadPool& pool)
    : limits_(settings.limits), threads_(pool.size()), host_(settings, pool), devices_(settings, host_.occupancy()) {}

// Whether it is too small to plan for, or has no kernels.
bool Scheduler::is_lone(const Operation& operation, std::size_t count) const {
    const Pipeline* pipeline = operation.pipeline();
    return pipeline == nullptr ||
           (host_.openssl().is_allowed &&
            (count <= 1 || pipeline->costs.openssl_time * static_cast<double>(count) < least_planned_time));
}

// Which of the host's back ends needs the least time on one thread. None for a batch that is worth sharing out.
HostBackend* Scheduler::thriftiest(const Operation& operation, std::size_t count, Seconds longest) {
    const Pipeline* pipeline = operation.pipeline();
    if (pipeline == nullptr || count == 0 || is_lone(operation, count) ||
        pipeline->costs.openssl_time * static_cast<double>(count) > longest)
        return nullptr;
    HostBackend* best = nullptr;
    // Their estimates are for all threads, so each is asked about that many such batches.
    const auto time_of = [&](const HostBackend& backend) { return backend.estimate(*pipeline, count * threads_); };
    for (const HostBackends::Member* member : host_.fit_for(*pipeline)) {
        if (best == nullptr || time_of(*member->backend) < time_of(*best)) best = member->backend.get();
    }
    return best;
}

bool Scheduler::ran_on_this_thread(const Batch& batch, std::size_t work, Seconds longest) {
    HostBackend* alone = thriftiest(*batch.operation, work, longest);
    if (alone == nullptr) return false;
    WholeSupply all(batch.count);
    alone->run_supply(batch, all, 1);
    return true;
}

BackendChoices Scheduler::choices_for(const Pipeline& pipeline, double weight) {
    const std::vector<HostBackends::Member*>& members = host_.fit_for(pipeline);
    const Clock::time_point now = Clock::now();
    BackendChoices choices;
    choices.weight = weight;
    for (HostBackends::Member* member : members)
        choices.add({*member->record, *host_.occupancy(), member->backend.get()}, pipeline, now);
    for (const auto& supervisor : devices_.supervisors()) {
        if (auto device = supervisor->ready_for(pipeline))
            choices.add({supervisor->record(), supervisor->occupancy(), nullptr, supervisor.get(), std::move(device)},
                        pipeline, now);
    }
    return choices;
}

// Only forced devices can leave it empty, and those are waited for.
BackendChoices Scheduler::choices_or_throw(const Pipeline& pipeline, double weight) {
    if (BackendChoices choices = choices_for(pipeline, weight); !choices.backends.empty()) return choices;
    warm_up(pipeline);
    if (BackendChoices choices = choices_for(pipeline, weight); !choices.backends.empty()) return choices;
    throw DeviceError(devices_.supervisors().front()->fault(pipeline));
}

bool Scheduler::is_wanted(DeviceSupervisor& supervisor, const Pipeline& pipeline) {
    if (devices_.is_forced()) return true;
    if (!is_worth_sending(pipeline)) return false;
    if (!supervisor.device().is_cpu) return true;
    // A CPU runtime brings a compiler into the process, so it must be known to beat the host's own kernels clearly.
    const auto known = supervisor.record().summary(pipeline);
    // Nor can its threads be limited.
    if (!known || threads_ < usable_cores()) return false;
    const std::vector<HostBackends::Member*>& members = host_.fit_for(pipeline);
    return std::all_of(members.begin(), members.end(), [&](HostBackends::Member* member) {
        return known->per_second > 1.1 * member->record->summary(pipeline).value_or(*known).per_second;
    });
}

// True while a device is on its way.
bool Scheduler::call_devices(const Pipeline& pipeline, Seconds needed, bool counts) {
    if (needed < least_device_time || !is_worth_sending(pipeline)) return false;
    {
        const std::lock_guard lock(mutex_);
        if ((demand_[&pipeline] += counts ? needed : Seconds(0)) < starting_a_device) return false;
    }
    bool is_warming = devices_.search();
    for (const auto& supervisor : devices_.supervisors()) {
        if (is_wanted(*supervisor, pipeline) && supervisor->warm_up(pipeline)) is_warming = true;
    }
    return is_warming;
}

void Scheduler::warm_up(const Pipeline& pipeline) {
    host_.fit_for(pipeline);
    devices_.wait_for_search();
    const DeviceList::Supervisors& supervisors = devices_.supervisors();
    for (const auto& supervisor : supervisors) {
        if (is_wanted(*supervisor, pipeline)) supervisor->warm_up(pipeline);
    }
    for (const auto& supervisor : supervisors) supervisor->wait_until_settled(pipeline);
}

std::vector<Part> Scheduler::plan(const BackendChoices& choices, const Pipeline& pipeline, std::size_t count,
                                  bool is_warming) const {
    Seconds round =
        std::min(is_warming ? round_while_warming : usual_round, limits_.latency_budget.value_or(usual_round));
    if (limits_.gpu_share < 1 && choices.backends.back().device) round = std::min(round, round_on_shared_gpu);
    const std::size_t rounds = divide_up(count, items_within(choices.offers, round));
    HostCosts host{threads_, pipeline.costs.packing_time * choices.weight};
    for (const BackendChoices::Choice& choice : choices.backends) {
        if (!choice.device) continue;
        host.batches_on_devices += choice.occupancy.batches();
        if (pipeline.costs.occupies_feeders) host.feeders += choice.device->workers_for(pipeline);
    }
    return divide(choices.offers, divide_up(count, rounds), host);
}

void Scheduler::run(const Batch& given) {
    Batch batch = given;
    const double weight = batch.operation->weight(batch);
    const std::size_t work = weighed(batch.count, weight);
    if (batch.saves_cpu && ran_on_this_thread(batch, work, longest_thrifty_batch)) return;
    if (is_lone(*batch.operation, work)) return host_.for_lone_call(*batch.operation).run(batch);
    const Pipeline& pipeline = *batch.operation->pipeline();
    std::size_t failures = 0;
    for (std::size_t done = 0; done < batch.count;) {
        const BackendChoices choices = choices_or_throw(pipeline, weight);
        const bool is_warming = call_devices(pipeline, soonest(choices, batch.count - done), done == 0);
        const std::vector<Part> parts = plan(choices, pipeline, batch.count - done, is_warming);
        if (!batch.is_resumable && choices.backends.back().device && batch.operation->works_in_place(batch)) {
            std::fill(batch.statuses + done, batch.statuses + batch.count, Batch::unsettled);
            batch.is_resumable = true;
        }
        if (run_round(batch, done, choices, parts, limits_)) {
            for (const Part& part : parts) done += part.count;
        } else if (devices_.is_forced() && ++failures > devices_.supervisors().size()) {
            throw DeviceError(choices.backends.front().supervisor->fault(pipeline));
        }
    }
}

void Scheduler::run_while_crowded(const Batch& batch) {
    const std::size_t work = weighed(batch.count, batch.operation->weight(batch));
    if (!ran_on_this_thread(batch, work, longest_batch_in_crowd)) run(batch);
}

std::string Scheduler::describe(const Operation& operation, std::size_t count, bool saves_cpu) {
    if (HostBackend* alone = saves_cpu ? thriftiest(operation, count, longest_thrifty_batch) : nullptr)
        return alone->describe(operation);
    if (is_lone(operation, count)) return host_.for_lone_call(operation).describe(operation);
    const BackendChoices choices = choices_or_throw(*operation.pipeline(), 1);
    std::vector<Part> parts = plan(choices, *operation.pipeline(), std::max<std::size_t>(count, 1), false);
    std::stable_sort(parts.begin(), parts.end(), [](const Part& a, const Part& b) { return a.count > b.count; });
    std::string names;
    for (const Part& part : parts)
        append_item(names, " + ", choices.backends[part.offer].backend().describe(operation));
    return names;
}

std::size_t Scheduler::gathering_limit(const Pipeline& pipeline) {
    return items_within(choices_for(pipeline).offers, limits_.latency_budget.value_or(usual_gathered_batch));
}

std::shared_ptr<OpenClBackend> Scheduler::device_for_buffers() {
    devices_.wait_for_search();
    DeviceSupervisor* largest = nullptr;
    for (const auto& supervisor : devices_.supervisors()) {
        if ((supervisor->device().is_cpu && !devices_.is_forced()) || !supervisor->device().known_fault.empty())
            continue;
        if (largest == nullptr || supervisor->device().shader_cores() > largest->device().shader_cores())
            largest = supervisor.get();
    }
    return largest != nullptr ? largest->backend() : nullptr;
}

} // namespace clhsm::host
