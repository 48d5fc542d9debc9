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
        for (WorkloadKind& kind : lattice_workloads()) kinds.push_back(std::move(kind));
        for (WorkloadKind& kind : general_workloads()) kinds.push_back(std::move(kind));
        return kinds;
    }();
    return all;
}

} // namespace clhsm::bench
