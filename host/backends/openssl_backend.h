#pragma once

#include "host/backends/backend.h"
#include "host/settings.h"
#include "host/thread_pool.h"

namespace clhsm::host {

// Runs any operation item by item with libcrypto.
class OpenSslBackend final : public Backend {
public:
    OpenSslBackend(const Tuning& tuning, ThreadPool& pool);

    std::string_view kind() const override { return "openssl"; }
    std::string name() const override;

private:
    void execute(const Batch& batch) override;
    std::size_t self_test_items() const override { return 1; }

    ThreadPool& pool_;
    std::size_t threads_;
};

} // namespace clhsm::host
