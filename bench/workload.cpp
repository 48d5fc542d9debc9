#include "bench/workload.h"

namespace clhsm::bench {

// docs/performance.md gives the sources of Luna's figures.
const std::vector<WorkloadKind>& all_workloads() {
    static const std::vector<WorkloadKind> all = [] {
        std::vector<WorkloadKind> kinds{
            {"suci-a", make_suci_a, true, 1660, "Luna 5G"},
            {"suci-b", make_suci_b, true, 6070, "Luna 5G"},
            {"ecdsa-verify", make_ecdsa_verify, true, 22000, "Luna A790, ECC P-256"},
            {"milenage", make_milenage, true, 7200, "a Luna under 80 threads"},
        };
        for (WorkloadKind& kind : lattice_workloads()) kinds.push_back(std::move(kind));
        for (WorkloadKind& kind : general_workloads()) kinds.push_back(std::move(kind));
        return kinds;
    }();
    return all;
}

} // namespace clhsm::bench
