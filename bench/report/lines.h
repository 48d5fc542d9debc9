#pragma once

#include "bench/harness/sweep.h"
#include "bench/workloads/packets.h"

namespace clhsm::bench {

// One line of JSON.
std::string json_report(const WorkloadKind& kind, const Plan& plan, const Measurement& result);

std::string table_report(const std::vector<std::pair<const WorkloadKind*, Measurement>>& results);

// The CPU, the GPU and both, beside the published figures.
std::string road_report(const std::vector<Measurement>& results);
// A table, or one line of JSON for each size.
std::string sweep_report(const WorkloadKind& kind, const std::vector<SweepRow>& rows, bool json);

// A table, or one line of JSON whose own figures are for 1,500 bytes if that is among the sizes.
std::string packet_report(const std::string& name, const std::vector<PacketMeasurement>& results, bool json);

} // namespace clhsm::bench
