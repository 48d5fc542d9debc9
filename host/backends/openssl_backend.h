#pragma once

#include "host/backends/backend.h"
#include "host/core/settings.h"
#include "host/packets/packet_host.h"
#include "host/threads/thread_pool.h"

namespace clhsm::host {

// Runs any operation item by item with libcrypto. For packets it prefers intel-ipsec-mb, and uses the host's kernels
// for what neither library has.
class OpenSslBackend final : public HostBackend {
public:
    OpenSslBackend(const Tuning& tuning, ThreadPool& pool);

    std::string_view kind() const override { return "openssl"; }
    std::string name() const override;
    std::string describe(const Operation& operation) override;
    Seconds estimate(const Pipeline& pipeline, std::size_t count) const override;
    void run_supply(const Batch& batch, Supply& supply, std::size_t threads) override;

private:
    std::size_t self_test_items(const Pipeline& /*pipeline*/) const override { return 1; }

    ThreadPool& pool_;
    PacketHosts packets_;
};

} // namespace clhsm::host
