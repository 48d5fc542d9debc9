// A long run over a pool of items, in batches of every size and from every place.
#include "bench/harness/items.h"
#include "bench/harness/measure.h"
#include "bench/harness/slice.h"
#include "bench/meters/utilisation.h"

#include <cmath>

namespace clhsm::bench {

void measure_soak(const client::TokenSession& session, Workload& workload, const Plan& plan, Measurement& result) {
    const CLHSM_BATCH whole = workload.batch();
    reference::Random random = fresh_random();
    std::uniform_real_distribution<double> power(0, std::log2(result.count + 1));
    double seconds = 0;
    double batches = 0;
    std::vector<double> memory; // after each tenth
    for (; result.checked < plan.soak_items; batches++) {
        const std::size_t size = std::min(
            {static_cast<std::size_t>(std::exp2(power(random))), result.count, plan.soak_items - result.checked});
        const std::size_t begin = random() % (result.count - size + 1);
        const Slice slice(whole, begin, size);
        slice.poison();
        seconds += seconds_for([&] {
            session.module().check(session.module().batch().Run(session.handle(), slice.batch()), "run a batch");
        });
        check_results(workload, size, begin);
        result.checked += size;
        memory.resize(10 * result.checked / plan.soak_items, memory_mib("VmRSS:").value_or(0));
    }
    result.rates = {static_cast<double>(result.checked) / seconds};
    result.more = {{"batches", batches},
                   {"mib_after_a_tenth", memory.at(0)},
                   {"mib_after_half", memory.at(4)},
                   {"mib_at_the_end", memory.at(9)}};
}

} // namespace clhsm::bench
