#include "network/server/metrics.h"

#include "network/server/gauge_families.h"

#include <prometheus/counter.h>
#include <prometheus/exposer.h>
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
    std::shared_ptr<GaugeFamilies> gauges = std::make_shared<GaugeFamilies>();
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
    parts_->exposer->RegisterCollectable(parts_->gauges);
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

double Metrics::items() const { return parts_->items.Value(); }

void Metrics::set(Gauges gauges) { parts_->gauges->set(std::move(gauges)); }

} // namespace clhsm::server
