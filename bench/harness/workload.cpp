#include "bench/harness/workload.h"

namespace clhsm::bench {

const std::vector<WorkloadKind>& all_workloads() {
    static const std::vector<WorkloadKind> all = [] {
        std::vector<WorkloadKind> kinds{
            {"suci-a", make_suci_a, true},
            {"suci-b", make_suci_b, true},
            {"ecdsa-verify", make_ecdsa_verify, true},
            {"ecdsa-sign", make_ecdsa_sign, true},
            {"milenage", make_milenage, true},
            {"aka-5g", make_5g_aka, true},
        };
        for (const auto more : {lattice_workloads, verifying_workloads, general_workloads})
            std::ranges::move(more(), std::back_inserter(kinds));
        return kinds;
    }();
    return all;
}

} // namespace clhsm::bench
