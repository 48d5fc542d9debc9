// The user plane's workloads: packets of each size under many keys.
#pragma once

#include "bench/harness/measure.h"
#include "bench/workloads/packet_traffic.h"

namespace clhsm::bench {

struct PacketPlan {
    std::vector<std::size_t> sizes{64, 1024, 1500, 8192};
    std::size_t keys = 4096;
    bool is_resident = false;  // the kernels alone, on data that stays on the device
    bool times_copies = false; // of the same bytes, to a device and back
};

struct PacketMeasurement {
    std::size_t size = 0;
    std::size_t count = 0;
    std::size_t checked = 0;
    std::string device;
    std::vector<double> seconds;   // of each run, in ascending order
    std::vector<double> latencies; // of each batch or single call, in the order that they came
    std::string rival;
    std::vector<double> rival_seconds;
    std::vector<double> copy_seconds;
};

// One for each size. Throws if any result is wrong.
std::vector<PacketMeasurement> measure_packets(const client::TokenSession& session, const PacketKind& kind,
                                               const Plan& plan, const PacketPlan& packets);

// Gives a function that computes the traffic once more on the device, and returns how long the kernels took.
std::function<double()> make_resident(const PacketKind& kind, const Bearers& bearers, Traffic& traffic,
                                      std::string& device);

} // namespace clhsm::bench
