#include "network/server/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

namespace clhsm::server {
namespace {

constexpr std::array refusal_names{"certificate", "malformed", "slot",  "streams",  "sessions",
                                   "queue",       "memory",    "login", "wrong_pin"};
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
    void set(const char* name, const char* help, std::size_t value, const prometheus::Labels& labels = {}) const {
        prometheus::BuildGauge().Name(name).Help(help).Register(*registry).Add(labels).Set(static_cast<double>(value));
    }

    std::shared_ptr<prometheus::Registry> registry = std::make_shared<prometheus::Registry>();
    prometheus::Family<prometheus::Counter>& requests = counters("clhsm_requests_total", "Requests that were answered");
    prometheus::Family<prometheus::Counter>& refusals =
        counters("clhsm_refusals_total", "Requests that a guard refused");
    prometheus::Counter& items = counters("clhsm_items_total", "Single operations, and items of batches").Add({});
    prometheus::Family<prometheus::Histogram>& times = prometheus::BuildHistogram()
                                                           .Name("clhsm_request_seconds")
                                                           .Help("From decoding to the answer")
                                                           .Register(*registry);
    std::array<ForFunction, v1::Function_ARRAYSIZE> functions;
    std::optional<prometheus::Exposer> exposer;
};

Metrics::Metrics() : parts_(std::make_unique<Parts>()) {
    for (const char* name : refusal_names) parts_->refusals.Add({{"reason", name}});
}

Metrics::~Metrics() = default;

void Metrics::expose(const std::string& address) try {
    parts_->exposer.emplace(address).RegisterCollectable(parts_->registry);
} catch (const std::runtime_error&) {
    throw std::runtime_error("cannot serve metrics on " + address + "; the port may be in use");
}

void Metrics::count(const v1::Request& request, const v1::Reply& reply, host::Seconds time) {
    const v1::Function function = v1::Function_IsValid(request.function()) ? request.function() : v1::UNKNOWN;
    Parts::ForFunction& own = parts_->functions.at(static_cast<std::size_t>(function));
    std::call_once(own.is_made, [&] {
        const std::string& name = v1::Function_Name(function);
        for (std::size_t i = 0; i < own.requests.size(); i++)
            own.requests.at(i) = &parts_->requests.Add({{"function", name}, {"outcome", outcome_names.at(i)}});
        own.time = &parts_->times.Add(
            {{"function", name}}, prometheus::Histogram::BucketBoundaries{25e-6, 50e-6, 100e-6, 250e-6, 500e-6, 1e-3,
                                                                          2.5e-3, 0.01, 0.05, 0.25, 1, 5});
    });
    const Outcome outcome = reply.is_for_home() ? sent_home : reply.code() == 0 ? done : failed;
    own.requests.at(outcome)->Increment();
    own.time->Observe(time.count());
    if (outcome == done && function == v1::BATCH) parts_->items.Increment(static_cast<double>(request.count()));
    if (outcome != sent_home && (function == v1::OPERATE || function == v1::FINISH)) parts_->items.Increment();
}

void Metrics::count(Refusal refusal) { parts_->refusals.Add({{"reason", name_of(refusal)}}).Increment(); }

void Metrics::set(const Gauges& gauges) {
    if (!parts_->exposer) return;
    parts_->set("clhsm_applications", "Client processes whose home this is", gauges.applications);
    parts_->set("clhsm_streams", "Open streams", gauges.streams);
    parts_->set("clhsm_sessions", "Open sessions", gauges.sessions);
    parts_->set("clhsm_queue_calls", "Requests that are waiting or running", gauges.calls);
    parts_->set("clhsm_queue_items", "Items of batches that are waiting or running", gauges.items);
    parts_->set("clhsm_gathered_items", "Single calls that are being gathered", gauges.engine.queued_items);
    parts_->set("clhsm_serving", "0 while it drains", gauges.is_serving ? 1 : 0);
    parts_->set("clhsm_in_step", "0 while a member cannot follow its primary", gauges.is_in_step ? 1 : 0);
    for (std::size_t index = 0; index < gauges.engine.devices.size(); index++) {
        const host::EngineStatus::Device& device = gauges.engine.devices[index];
        parts_->set("clhsm_device_healthy", "0 while an OpenCL device is set aside", device.is_set_aside ? 0 : 1,
                    {{"device", device.name}, {"number", std::to_string(index)}});
    }
}

} // namespace clhsm::server
