#pragma once

#include "host/backends/backend.h"
#include "host/core/settings.h"
#include "host/packets/packet_host.h"
#include "host/threads/thread_pool.h"

namespace clhsm::host {

// Runs any operation item by item with libcrypto. For packets it prefers intel-ipsec-mb, and uses the host's kernels
// for what neither library has.
class OpenSslBackend final : public HostBackend, private HostRunner {
public:
    OpenSslBackend(const Tuning& tuning, ThreadPool& pool);

    std::string_view kind() const override { return "openssl"; }
    std::string name() const override;
    Seconds estimate(const Pipeline& pipeline, std::size_t count) const override;

private:
    void run_items(const Batch& batch, Supply& supply, std::size_t threads) override;
    std::string means_for(const Operation& operation) override;
    bool uses_kernels() const override { return false; }
    std::size_t self_test_items(const Pipeline& /*pipeline*/) const override { return 1; }

    ThreadPool& pool_;
    PacketHosts packets_;
};

} // namespace clhsm::host
