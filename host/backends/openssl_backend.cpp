#include "host/backends/openssl_backend.h"

#include "host/crypto/library.h"

namespace clhsm::host {
namespace {

// Waking a helper takes about as long as one item, so this many are worth it.
constexpr std::size_t grain = 8;

} // namespace

OpenSslBackend::OpenSslBackend(const Tuning& tuning, ThreadPool& pool)
    : pool_(pool), threads_(tuning.threads != 0 ? tuning.threads : usable_cores()) {}

std::string OpenSslBackend::name() const { return std::string("OpenSSL ") + OpenSSL_version(OPENSSL_VERSION_STRING); }

void OpenSslBackend::execute(const Batch& batch) {
    Ranges ranges(batch.count, grain);
    pool_.run(std::min(threads_, ranges.size()), [&] {
        const ErrorQueueScope errors;
        const std::shared_ptr<Worker> worker = batch.operation->worker();
        AdmittedItem item;
        for (std::size_t index = 0, end = 0; ranges.claim(index, end);) {
            for (; index < end; index++) {
                if (!admit_item(batch, batch.operation->input_count(), index, item)) continue;
                const Status status = worker->process(item.inputs, item.output);
                batch.settle(index, status, status == Status::ok ? item.output.size() : 0);
            }
        }
    });
}

} // namespace clhsm::host
