#include "network/server/metrics.h"

#include "network/server/log.h"

#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <optional>

namespace clhsm::server {
namespace {

constexpr std::array refusal_names{"certificate", "malformed", "slot",  "streams",  "sessions",
                                   "queue",       "memory",    "login", "wrong_pin"};
constexpr std::array time_bounds{25e-6, 50e-6, 100e-6, 250e-6, 500e-6, 1e-3, 2.5e-3, 0.01, 0.05, 0.25, 1.0, 5.0};
enum Outcome { done, failed, sent_home };
constexpr std::array outcome_names{"ok", "error", "sent_home"};

} // namespace

const char* name_of(Refusal refusal) { return refusal_names.at(static_cast<std::size_t>(refusal)); }

struct Metrics::Parts {
    // A function appears once it has been used.
    struct ForFunction {
        std::once_flag is_made;
        std::array<prometheus::Counter*, outcome_names.size()> requests{};
        prometheus::Histogram* time = nullptr;
    };

    prometheus::Family<prometheus::Counter>& counters(const char* name, const char* help) const {
        return prometheus::BuildCounter().Name(name).Help(help).Register(*registry);
    }
    void set(const char* name, const char* help, std::size_t value, const prometheus::Labels& labels = {}) {
        prometheus::Family<prometheus::Gauge>& family =
            prometheus::BuildGauge().Name(name).Help(help).Register(*registry);
        prometheus::Gauge& gauge = family.Add(labels);
        gauge.Set(static_cast<double>(value));
        gauges[&gauge] = &family;
    }

    std::shared_ptr<prometheus::Registry> registry = std::make_shared<prometheus::Registry>();
    prometheus::Family<prometheus::Counter>& requests = counters("clhsm_requests_total", "Requests that were answered");
    prometheus::Family<prometheus::Counter>& refusals =
        counters("clhsm_refusals_total", "Requests that a guard refused");
    prometheus::Counter& items = counters("clhsm_items_total", "Single operations, and items of batches").Add({});
    prometheus::Counter& bundled = counters("clhsm_bundled_requests_total", "Requests that came with others").Add({});
    prometheus::Family<prometheus::Histogram>& times = prometheus::BuildHistogram()
                                                           .Name("clhsm_request_seconds")
                                                           .Help("From decoding to the answer")
                                                           .Register(*registry);
    std::array<ForFunction, v1::Function_ARRAYSIZE> functions;
    prometheus::Counter& losses = counters("clhsm_losses_total", "Times that changes were found to be lost").Add({});
    prometheus::Counter& left_out =
        counters("clhsm_log_lines_left_out_total", "Lines that the log has dropped").Add({});
    std::map<prometheus::Gauge*, prometheus::Family<prometheus::Gauge>*> gauges; // those that were last set
    std::optional<prometheus::Exposer> exposer;
};

Metrics::Metrics() : parts_(std::make_unique<Parts>()) {
    for (const char* name : refusal_names) parts_->refusals.Add({{"reason", name}});
}

Metrics::~Metrics() = default;

void Metrics::expose(const std::string& address) try {
    // A connection has a thread to itself, so one that says nothing must soon be ended.
    const std::vector<std::string> options{"listening_ports",    address, "num_threads", "64",
                                           "request_timeout_ms", "1000"};
    parts_->exposer.emplace(options).RegisterCollectable(parts_->registry);
} catch (const std::runtime_error&) {
    throw std::runtime_error("cannot serve metrics on " + address + "; the port may be in use");
}

// Several are all of one function, and are counted in one go, since all threads share the counters.
void Metrics::count(std::span<const v1::Request> requests, std::span<const v1::Reply> replies, host::Seconds time) {
    const v1::Request& request = requests.front();
    const v1::Function function = v1::Function_IsValid(request.function()) ? request.function() : v1::UNKNOWN;
    Parts::ForFunction& own = parts_->functions.at(static_cast<std::size_t>(function));
    std::call_once(own.is_made, [&] {
        const std::string& name = v1::Function_Name(function);
        for (std::size_t i = 0; i < own.requests.size(); i++)
            own.requests.at(i) = &parts_->requests.Add({{"function", name}, {"outcome", outcome_names.at(i)}});
        own.time = &parts_->times.Add({{"function", name}},
                                      prometheus::Histogram::BucketBoundaries(time_bounds.begin(), time_bounds.end()));
    });
    std::array<double, outcome_names.size()> counts{};
    for (const v1::Reply& reply : replies)
        counts.at(reply.is_for_home() ? sent_home : reply.code() == 0 ? done : failed)++;
    for (std::size_t outcome = 0; outcome < counts.size(); outcome++) {
        if (counts.at(outcome) != 0) own.requests.at(outcome)->Increment(counts.at(outcome));
    }
    const auto all = static_cast<double>(replies.size());
    std::vector<double> buckets(time_bounds.size() + 1);
    buckets.at(static_cast<std::size_t>(std::ranges::lower_bound(time_bounds, time.count()) - time_bounds.begin())) =
        all;
    own.time->ObserveMultiple(buckets, all * time.count());
    if (replies.size() > 1) parts_->bundled.Increment(all);
    if (function == v1::BATCH) parts_->items.Increment(counts[done] * static_cast<double>(request.count()));
    if (function == v1::OPERATE || function == v1::FINISH) parts_->items.Increment(all - counts[sent_home]);
}

void Metrics::count(Refusal refusal) { parts_->refusals.Add({{"reason", name_of(refusal)}}).Increment(); }

void Metrics::count_loss() { parts_->losses.Increment(); }

void Metrics::set(const Gauges& gauges) {
    if (!parts_->exposer) return;
    const auto before = std::exchange(parts_->gauges, {});
    parts_->set("clhsm_applications", "Client processes whose home this is", gauges.applications);
    parts_->set("clhsm_streams", "Open streams", gauges.streams);
    parts_->set("clhsm_sessions", "Open sessions", gauges.sessions);
    parts_->set("clhsm_queue_calls", "Requests that are waiting or running", gauges.calls);
    parts_->set("clhsm_queue_items", "Items of batches that are waiting or running", gauges.items);
    parts_->set("clhsm_gathered_items", "Single calls that are being gathered", gauges.engine.queued_items);
    for (std::size_t state = 0; state < state_names.size(); state++) {
        parts_->set("clhsm_state", "1 for the state that it is in", gauges.state == static_cast<State>(state) ? 1 : 0,
                    {{"state", state_names.at(state)}});
    }
    parts_->set("clhsm_serving", "0 while it is out of the rotation", gauges.state == State::serving ? 1 : 0);
    parts_->set("clhsm_in_step", "0 while it may hold other keys than the rest of its group",
                gauges.is_in_step ? 1 : 0);
    parts_->set("clhsm_primary", "1 unless it follows another", gauges.is_primary ? 1 : 0);
    parts_->set("clhsm_promotion", "The latest promotion that it knows of", gauges.promotion);
    parts_->set("clhsm_lease_seconds", "How long it would go on serving if it were cut off now", gauges.lease_seconds);
    parts_->set("clhsm_holds_authority", "1 if it could issue certificates", gauges.holds_authority ? 1 : 0);
    parts_->set("clhsm_locked_clients", "Clients that wrong PINs have locked out", gauges.locked_clients);
    parts_->set("clhsm_log_stuck", "1 while no one reads the log", is_log_stuck() ? 1 : 0);
    parts_->left_out.Increment(static_cast<double>(log_lines_left_out()) - parts_->left_out.Value());
    for (const Gauges::Member& member : gauges.members) {
        const prometheus::Labels labels{{"member", member.name}, {"address", member.address}};
        parts_->set("clhsm_member_reachable", "0 while that member is not heard from", member.is_reachable ? 1 : 0,
                    labels);
        parts_->set("clhsm_member_diverged", "1 while it holds changes that the primary lacks",
                    member.has_diverged ? 1 : 0, labels);
    }
    for (std::size_t index = 0; index < gauges.engine.devices.size(); index++) {
        const host::EngineStatus::Device& device = gauges.engine.devices[index];
        parts_->set("clhsm_device_healthy", "0 while an OpenCL device is set aside", device.is_set_aside ? 0 : 1,
                    {{"device", device.name}, {"number", std::to_string(index)}});
    }
    for (const auto& [gauge, family] : before) {
        if (!parts_->gauges.contains(gauge)) family->Remove(gauge);
    }
}

} // namespace clhsm::server
