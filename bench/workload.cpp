#include "bench/workload.h"

#include "support/cores.h"

#include <future>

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
        for (WorkloadKind& kind : general_workloads()) kinds.push_back(std::move(kind));
        return kinds;
    }();
    return all;
}

void on_all_cores(std::size_t count, const std::function<void(std::size_t, std::size_t)>& work) {
    on_threads(std::min(count, usable_cores()), count,
               [&](std::size_t /*share*/, std::size_t begin, std::size_t end) { work(begin, end); });
}

void on_threads(std::size_t threads, std::size_t count,
                const std::function<void(std::size_t, std::size_t, std::size_t)>& work) {
    std::vector<std::future<void>> shares;
    shares.reserve(threads);
    for (std::size_t share = 0; share < threads; share++)
        shares.push_back(
            std::async(std::launch::async, work, share, count * share / threads, count * (share + 1) / threads));
    for (std::future<void>& share : shares) share.get();
}

} // namespace clhsm::bench
