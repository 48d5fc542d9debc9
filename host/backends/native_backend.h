#pragma once

#include "host/backends/backend.h"
#include "host/backends/key_tables.h"
#include "host/core/settings.h"
#include "host/native/builds.h"
#include "host/packets/packet_host.h"
#include "host/threads/thread_pool.h"

namespace clhsm::host {

// Runs the kernels as they were compiled for the host, on the caller's thread and the pool's.
class NativeBackend final : public HostBackend, private HostRunner {
public:
    // Throws DeviceError if no build has the form and lanes that `tuning` asks for.
    // It keeps tables for up to `key_tables` public keys that it meets often.
    NativeBackend(const Tuning& tuning, ThreadPool& pool, std::size_t key_tables = 0);

    std::string_view kind() const override { return "native"; }
    std::string name() const override;
    std::string configuration() override;
    Seconds estimate(const Pipeline& pipeline, std::size_t count) const override;
    bool spreads_lone_items(const Pipeline& pipeline) const override {
        return pipeline.spreads_lone_item && build_.target.form == FieldForm::u52;
    }

private:
    void run_items(const Batch& batch, Supply& supply, std::size_t threads) override;
    std::string means_for(const Operation& /*operation*/) override { return "native: " + name(); }
    bool uses_kernels() const override { return true; }

    std::size_t lanes_for(const Pipeline& pipeline) const;
    void run_share(const Batch& batch, std::size_t chunk_items, Supply& supply) const;
    void run_share_with_tables(const Batch& batch, std::size_t chunk_items, Supply& supply, KeyTables& tables);

    ThreadPool& pool_;
    std::size_t chunk_items_;
    NativeBuild build_; // of the kernels that have a field
    PacketHosts packets_;
    std::optional<KeyTables> key_tables_;
};

} // namespace clhsm::host
