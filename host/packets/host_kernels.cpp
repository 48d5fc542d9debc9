#include "host/packets/host_kernels.h"

#include "host/core/supply.h"
#include "host/kernels/packets.h"
#include "host/native/builds.h"
#include "opencl/base/packet_contract.h"

#include <numeric>

namespace clhsm::host {
namespace {

PacketFunction* function_of(const Kernel& kernel, InstructionSet instructions) {
    return kernel.build_for({instructions, FieldForm::i32}).on_packets;
}

// The kernels read and write past a packet's end, so they work on copies, each of which is its own output too.
class HostKernels final : public PacketImplementation {
public:
    explicit HostKernels(InstructionSet instructions) : instructions_(instructions) {}

    std::string name() const override { return host_kernels_name(instructions_); }
    bool takes(Algorithm /*algorithm*/, std::uint32_t /*bits*/) const override { return true; }

    void run(Algorithm algorithm, std::span<const Work> given) override {
        // Lanes wait for the longest among them, so like goes with like.
        std::array<const Work*, max_works> sorted{};
        const std::span works(sorted.data(), given.size());
        std::iota(works.begin(), works.end(), given.data());
        // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): it sorts by length
        std::sort(works.begin(), works.end(), [](const Work* a, const Work* b) { return a->bits < b->bits; });

        const AlgorithmFacts& facts = facts_of(algorithm);
        std::size_t bytes = 0;
        for (const Work* work : works) bytes += work->size();
        std::uint8_t* memory = scratch_.take(bytes + works.size() * (facts.kernel_key_size + 32));
        std::array<PacketOrder, max_works> orders; // NOLINT(cppcoreguidelines-pro-type-member-init): filled below
        std::uint32_t used = 0;
        for (std::size_t i = 0; i < works.size(); i++) {
            const Work& work = *works[i];
            const auto data = static_cast<std::uint32_t>(used + facts.kernel_key_size);
            orders[i] = {data, work.bits, data, is_mac(algorithm) ? std::uint32_t{max_mac_size} : work.size(),
                         0,    used / 4,  {}};
            std::memcpy(orders[i].iv, work.iv.data(), work.iv.size());
            std::copy_n(work.key->for_kernel.begin(), facts.kernel_key_size, memory + used);
            std::copy_n(work.from, work.size(), memory + data);
            used = data + static_cast<std::uint32_t>(round_up(work.size() + 1, 16));
        }
        has_run_ = true;
        function_of(*facts.kernel, instructions_)(memory, reinterpret_cast<std::uint32_t*>(memory), orders.data(),
                                                  static_cast<std::uint32_t>(works.size()),
                                                  sharers_for(algorithm, works.size(), bytes), facts.variant);
        for (std::size_t i = 0; i < works.size(); i++) std::copy_n(memory + orders[i].to, orders[i].size, works[i]->to);
    }

    void wipe_traces() override {
        scratch_.wipe_used();
        if (std::exchange(has_run_, false)) wipe_stack();
    }

private:
    InstructionSet instructions_;
    Scratch scratch_;
    bool has_run_ = false;
};

} // namespace

std::unique_ptr<PacketImplementation> make_host_kernels(InstructionSet instructions) {
    return std::make_unique<HostKernels>(instructions);
}

void expand_kuznyechik_key(ByteView key, ByteSpan round_keys) {
    const PacketOrder order{0, 256, 0, CLHSM_KUZNYECHIK_KEY_BYTES, 0, 0, {}};
    std::copy(key.begin(), key.end(), round_keys.begin());
    function_of(kernels::kuznyechik_keys, InstructionSet::baseline)(round_keys.data(), nullptr, &order, 1, 1, 0);
    wipe_stack();
}

} // namespace clhsm::host
