#pragma once

#include "host/core/host_runner.h"
#include "host/packets/short_aes.h"
#include "host/threads/thread_pool.h"
#include "support/spares.h"

namespace clhsm::host {

// Runs packets on one thread, a few at a time, so that a cipher and a MAC both find them in the cache.
class PacketHost {
public:
    // The kernels do whatever no allowed library does.
    struct Means {
        InstructionSet instructions;
        bool uses_openssl = false;
        bool uses_ipsec_mb = false;
    };

    explicit PacketHost(const Means& means);

    // What it would run the operation's usual packets on.
    std::string describe(const PacketOperation& operation) const;

    void run(const PacketOperation& operation, const Batch& batch, Supply& supply);
    // One packet, with no batch to settle. The caller has a hold.
    Status run_one(const PacketOperation& operation, const Packet& packet);

private:
    using Mac = std::array<std::uint8_t, max_mac_size>;

    std::size_t implementation_for(Algorithm algorithm, std::uint32_t bits) const;
    void compute(Algorithm algorithm, std::span<Work> works);
    // These work on the packets' `data` and `output`.
    void cipher(Algorithm algorithm, std::span<const Packet> packets);
    void sign(Algorithm algorithm, std::span<const Packet> packets);
    void protect(const PacketOperation& operation, std::span<Packet> packets);
    void unprotect(const PacketOperation& operation, std::span<Packet> packets);
    void run_group(const PacketOperation& operation, std::span<Packet> packets);
    void wipe_traces();

    std::vector<std::unique_ptr<PacketImplementation>> implementations_; // the best first, and the kernels last
    ShortAes* short_aes_ = nullptr;                                      // among them
    std::array<Packet, max_works> packets_{};
    std::array<Work, max_works> works_{};
    std::array<Mac, max_works> macs_{};
    std::array<Status, max_works> statuses_{};
    Scratch deciphered_;
};

// A host back end's way to run packets on several threads. Any number of threads may call it at once.
class PacketHosts final : public HostRunner {
public:
    PacketHosts(const PacketHost::Means& means, ThreadPool& pool) : means_(means), pool_(pool) {}

    void run_items(const Batch& batch, Supply& supply, std::size_t threads) override;
    std::string means_for(const Operation& operation) override;
    bool uses_kernels() const override { return true; }

private:
    std::shared_ptr<PacketHost> borrow() {
        return spares_.borrow<PacketHost>([&] { return std::make_unique<PacketHost>(means_); });
    }

    PacketHost::Means means_;
    ThreadPool& pool_;
    Spares spares_;
};

} // namespace clhsm::host
