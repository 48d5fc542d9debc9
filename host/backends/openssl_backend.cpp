#include "host/backends/openssl_backend.h"

#include "host/crypto/library.h"
#include "host/native/builds.h"

namespace clhsm::host {
namespace {

// Waking a helper takes about as long as one item on a curve, so this many are worth it.
std::size_t grain_of(const Pipeline* pipeline) { return pipeline != nullptr && pipeline->is_symmetric ? 256 : 8; }

// A call to the generator costs as much as a thousand of its bytes, so this draws for many items at once.
class RandomSupply {
public:
    explicit RandomSupply(std::size_t items) : items_(items) {}

    // Valid until the next call.
    ByteView take(std::size_t size) {
        if (left_ < size) {
            bytes_.resize(left_ = size * items_);
            fill_random(bytes_);
        }
        return ByteView(bytes_).subspan(left_ -= size, size);
    }

private:
    std::size_t items_;
    Secret bytes_;
    std::size_t left_ = 0;
};

} // namespace

OpenSslBackend::OpenSslBackend(const Tuning& tuning, ThreadPool& pool)
    : HostBackend(tuning.threads != 0 ? tuning.threads : usable_cores()),
      pool_(pool),
      packets_({best_instructions(), true, tuning.uses_ipsec_mb}) {}

std::string OpenSslBackend::name() const { return std::string("OpenSSL ") + OpenSSL_version(OPENSSL_VERSION_STRING); }

std::string OpenSslBackend::describe(const Operation& operation) {
    if (operation.pipeline() != nullptr && operation.pipeline()->is_bulky())
        return "native: host kernels, one item at a time";
    const PacketOperation* on_packets = as_packets(operation);
    if (on_packets == nullptr) return Backend::describe(operation);
    const std::string means = packets_.borrow()->describe(*on_packets);
    return (means == host_kernels_name(best_instructions()) ? "native: " : "openssl: ") + means;
}

Seconds OpenSslBackend::estimate(const Pipeline& pipeline, std::size_t count) const {
    constexpr Seconds setting_up(3e-6);
    const std::size_t grain = grain_of(&pipeline);
    const std::size_t in_turn = std::min(count, divide_up(divide_up(count, grain), threads()) * grain);
    return (in_turn < count ? waking_helpers : setting_up) + pipeline.openssl_time * static_cast<double>(in_turn);
}

void OpenSslBackend::run_supply(const Batch& batch, Supply& supply, std::size_t threads) {
    if (const PacketOperation* operation = as_packets(*batch.operation))
        return packets_.run(*operation, batch, supply, pool_, threads);
    const std::size_t grain = grain_of(batch.operation->pipeline());
    pool_.run(std::min(threads, divide_up(supply.expected(), grain)), [&] {
        const ErrorQueueScope errors;
        const std::shared_ptr<Worker> worker = batch.operation->worker();
        AdmittedItem item;
        RandomSupply random(std::min<std::size_t>(batch.count, 64));
        for (Range range; supply.claim(grain, range);) {
            for (std::size_t index = range.begin; index < range.end; index++) {
                if (!admit_item(batch, batch.operation->input_count(), index, item)) continue;
                for (std::size_t column = 0; column < max_inputs; column++) {
                    if (batch.inputs[column].is_random) item.inputs[column] = random.take(item.inputs[column].size());
                }
                const Status status = worker->process(item.inputs, item.output);
                batch.settle(index, status, status == Status::ok ? item.output.size() : 0);
            }
        }
    });
}

} // namespace clhsm::host
