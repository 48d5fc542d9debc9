#include "host/backends/openssl_backend.h"

#include "host/crypto/library.h"

namespace clhsm::host {
namespace {

// Waking a helper takes about as long as one item, so this many are worth it.
constexpr std::size_t usual_grain = 8;
constexpr std::size_t symmetric_grain = 256;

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
    : pool_(pool), threads_(tuning.threads != 0 ? tuning.threads : usable_cores()) {}

std::string OpenSslBackend::name() const { return std::string("OpenSSL ") + OpenSSL_version(OPENSSL_VERSION_STRING); }

void OpenSslBackend::execute(const Batch& batch) {
    const Pipeline* pipeline = batch.operation->pipeline();
    Ranges ranges(batch.count, pipeline != nullptr && pipeline->is_symmetric ? symmetric_grain : usual_grain);
    pool_.run(std::min(threads_, ranges.size()), [&] {
        const ErrorQueueScope errors;
        const std::shared_ptr<Worker> worker = batch.operation->worker();
        AdmittedItem item;
        RandomSupply random(std::min<std::size_t>(batch.count, 64));
        for (std::size_t index = 0, end = 0; ranges.claim(index, end);) {
            for (; index < end; index++) {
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
