#include "host/backends/openssl_backend.h"

#include "host/crypto/library.h"
#include "host/native/builds.h"

#include <cmath>

namespace clhsm::host {
namespace {

// How many items are worth waking a helper for.
std::size_t grain_of(const Pipeline* pipeline) {
    const double items = pipeline != nullptr ? Seconds(256e-6) / pipeline->costs.openssl_time : 0;
    return static_cast<std::size_t>(std::clamp(std::round(items), 8.0, 256.0));
}

// A call to the generator costs as much as a thousand of its bytes, so this draws for many items at once.
class RandomSupply {
public:
    // Valid until the next call, so each column has a supply of its own.
    ByteView take(std::size_t size, std::size_t items) {
        if (left_ < size) {
            bytes_.resize(left_ = size * items);
            (items == 1 ? fill_from_system : fill_random)(bytes_);
        }
        return ByteView(bytes_).subspan(left_ -= size, size);
    }

private:
    Secret bytes_;
    std::size_t left_ = 0;
};

} // namespace

OpenSslBackend::OpenSslBackend(const Tuning& tuning, ThreadPool& pool)
    : HostBackend(tuning.threads != 0 ? tuning.threads : usable_cores()),
      pool_(pool),
      packets_({best_instructions(), true, tuning.uses_ipsec_mb}, pool) {
    runners_ = {this, &packets_};
}

std::string OpenSslBackend::name() const { return std::string("OpenSSL ") + OpenSSL_version(OPENSSL_VERSION_STRING); }

std::string OpenSslBackend::means_for(const Operation& operation) {
    const Pipeline* pipeline = operation.pipeline();
    return pipeline != nullptr && pipeline->worker_runs_kernels ? "native: host kernels, one item at a time"
                                                                : "openssl: " + name();
}

Seconds OpenSslBackend::estimate(const Pipeline& pipeline, std::size_t count) const {
    constexpr Seconds setting_up(3e-6);
    const std::size_t grain = grain_of(&pipeline);
    const std::size_t in_turn = std::min(count, divide_up(divide_up(count, grain), threads()) * grain);
    return (in_turn < count ? waking_helpers : setting_up) + pipeline.costs.openssl_time * static_cast<double>(in_turn);
}

void OpenSslBackend::run_items(const Batch& batch, Supply& supply, std::size_t threads) {
    const std::size_t columns = batch.operation->columns().size();
    const std::size_t grain = grain_of(batch.operation->pipeline());
    pool_.run(std::min(threads, divide_up(supply.expected(), grain)), [&] {
        const ErrorQueueScope errors;
        const std::shared_ptr<Worker> worker = batch.operation->worker();
        AdmittedItem item;
        std::array<RandomSupply, max_columns> random;
        for (Range range; supply.claim(grain, range);) {
            for (std::size_t index = range.begin; index < range.end; index++) {
                if (!admit_item(batch, columns, index, item)) continue;
                for (std::size_t column = 0; column < columns; column++) {
                    if (batch.inputs[column].is_random)
                        item.inputs[column] =
                            random[column].take(item.inputs[column].size(), std::min<std::size_t>(batch.count, 64));
                }
                const Status status = worker->process(item.inputs, item.output);
                batch.settle(index, status, status == Status::ok ? item.output.size() : 0);
            }
        }
    });
}

} // namespace clhsm::host
