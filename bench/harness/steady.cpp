// Latency under a steady stream, from one thread that submits and collects as an event loop does.
#include "bench/harness/measure.h"
#include "bench/harness/slice.h"

#include <poll.h>
#include <sys/prctl.h>

#include <array>
#include <chrono>
#include <utility>

namespace clhsm::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

// The items are a ring of batches. They arrive on schedule whether or not the module keeps up.
class Stream {
public:
    Stream(const client::TokenSession& session, Workload& workload, const Plan& plan, std::size_t count)
        : session_(session),
          workload_(workload),
          whole_(workload.batch()),
          size_(std::min(plan.batch_size, count)),
          interval_(static_cast<double>(size_) / static_cast<double>(plan.rate)),
          arrivals_(count / size_) {
        session.module().check(session.module().batch().GetDescriptor(session.handle(), &descriptor_),
                               "get a descriptor");
    }

    std::size_t batch_size() const { return size_; }
    // What a batch would have got in the middle of the last run.
    const std::string& device() const { return device_; }
    std::size_t refusals() const { return refusals_; }

    // For each batch, the time from its first item's arrival until its results were in hand.
    std::vector<double> run(std::size_t laps) {
        const std::size_t total = laps * arrivals_.size();
        latencies_.clear();
        latencies_.reserve(total);
        refusals_ = 0;
        start_ = Clock::now();
        for (std::size_t next = 0; latencies_.size() < total; collect()) {
            // A batch can go when its last item has arrived.
            const Seconds wait = interval_ * static_cast<double>(next + 1) - now();
            if (next < total && wait <= Seconds(0) && submit(next)) {
                if (next++ == total / 2) device_ = device_for(session_, whole_, size_);
            } else {
                await(next < total && wait > Seconds(0) ? wait : Seconds(0.01));
            }
        }
        return latencies_;
    }

private:
    Seconds now() const { return Clock::now() - start_; }

    bool submit(std::size_t number) {
        std::optional<Seconds>& arrival = arrivals_[number % arrivals_.size()];
        if (arrival) return false;
        const Slice slice(whole_, number % arrivals_.size() * size_, size_);
        slice.poison();
        const CK_RV code = session_.module().batch().Submit(session_.handle(), slice.batch(), &arrival);
        if (code == CKR_CLHSM_BUSY) {
            refusals_++;
            return false;
        }
        session_.module().check(code, "submit a batch");
        arrival = interval_ * static_cast<double>(number);
        return true;
    }

    void await(Seconds longest) const {
        const auto nanoseconds = std::chrono::duration_cast<std::chrono::nanoseconds>(longest).count();
        const timespec limit{nanoseconds / 1000000000, nanoseconds % 1000000000};
        pollfd wanted{descriptor_, POLLIN, 0};
        ppoll(&wanted, 1, &limit, nullptr);
    }

    void collect() {
        std::array<CLHSM_COMPLETION, 64> finished{};
        CK_ULONG count = 0;
        const client::Module& module = session_.module();
        module.check(module.batch().Complete(session_.handle(), finished.data(), finished.size(), &count),
                     "collect batches");
        const Seconds collected = now();
        for (const CLHSM_COMPLETION& one : std::span(finished).first(count)) {
            module.check(one.rv, "run a batch");
            auto* arrival = static_cast<std::optional<Seconds>*>(one.pTag);
            latencies_.push_back((collected - std::exchange(*arrival, std::nullopt).value()).count());
            const std::size_t begin = static_cast<std::size_t>(arrival - arrivals_.data()) * size_;
            check_all(
                begin, begin + size_, [&](std::size_t item) { return workload_.is_right(item); }, "the module");
        }
    }

    const client::TokenSession& session_;
    Workload& workload_;
    CLHSM_BATCH whole_;
    std::size_t size_;
    Seconds interval_;
    std::vector<std::optional<Seconds>> arrivals_; // of the batches that are under way
    int descriptor_ = -1;
    Clock::time_point start_;
    std::vector<double> latencies_;
    std::size_t refusals_ = 0;
    std::string device_;
};

} // namespace

void measure_stream(const client::TokenSession& session, Workload& workload, const Plan& plan, Measurement& result) {
    // Closing a session waits for its batches, which must happen before the workload goes, even after an error.
    const client::TokenSession own(session.module(), slot_of(session));
    prctl(PR_SET_TIMERSLACK, 1000UL);
    Stream stream(own, workload, plan, result.count);
    stream.run(1);
    std::vector<double> latencies;
    const double seconds = seconds_for([&] { latencies = stream.run(plan.runs); });
    std::sort(latencies.begin(), latencies.end());
    const auto percentile_ms = [&](std::size_t per_thousand) { return 1000 * percentile(latencies, per_thousand); };
    result.device = stream.device();
    result.checked = latencies.size() * stream.batch_size();
    result.rates = {static_cast<double>(result.checked) / seconds};
    result.more = {{"batch_size", static_cast<double>(stream.batch_size())},
                   {"p50_ms", percentile_ms(500)},
                   {"p99_ms", percentile_ms(990)},
                   {"p999_ms", percentile_ms(999)},
                   {"longest_ms", percentile_ms(1000)},
                   {"refusals", static_cast<double>(stream.refusals())}};
}

} // namespace clhsm::bench
