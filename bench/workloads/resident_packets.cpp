// Packets that stay on a device.
#include "host/opencl/resident_packets.h"
#include "bench/harness/device.h"
#include "bench/workloads/packets.h"

namespace clhsm::bench {
namespace {

host::PacketOperation::Keys ring_of(const PacketKind& kind, bool is_for_macs, const Bearers& bearers) {
    std::string name = kind.name == "simon" ? "simon-ctr" : kind.name;
    if (kind.integrity != 0) name.replace(0, 4, is_for_macs ? "nia" : "nea");
    const host::Algorithm algorithm = host::algorithm_named(name).value();
    if (is_mac(algorithm) != is_for_macs) return {};
    const auto ring = std::make_shared<host::KeyRing>(algorithm);
    for (std::size_t i = 0; i < bearers.values.size(); i++) ring->add(bearers.handles[i], bearers.values[i]);
    return {ring};
}

struct Resident {
    Resident(const PacketKind& kind, const Bearers& bearers, Traffic& traffic)
        : operation(kind.integrity != 0             ? host::PacketUse::protect
                    : plain::is_mac(kind.mechanism) ? host::PacketUse::sign
                                                    : host::PacketUse::cipher,
                    ring_of(kind, false, bearers), ring_of(kind, true, bearers)),
          batch{&operation,
                traffic.count,
                {},
                {{traffic.results.all(), traffic.result_size}, traffic.lengths.data()},
                traffic.statuses.data()} {
        batch.inputs[0].slots = {traffic.data.all(), traffic.size};
        batch.inputs[1] = host::column_of(traffic.packets);
    }

    host::PacketOperation operation;
    host::Batch batch;
    std::unique_ptr<host::cl::ResidentPackets> packets;
};

} // namespace

std::function<double()> make_resident(const PacketKind& kind, const Bearers& bearers, Traffic& traffic,
                                      std::string& device) {
    const host::cl::Device chosen = opencl_device("--resident");
    device = std::string(chosen.kind()) + ": " + chosen.name + ", kernels alone";
    const auto resident = std::make_shared<Resident>(kind, bearers, traffic);
    resident->packets =
        std::make_unique<host::cl::ResidentPackets>(chosen, host::Settings::from_environment(), resident->batch);
    return [resident] { return resident->packets->run().count(); };
}

} // namespace clhsm::bench
