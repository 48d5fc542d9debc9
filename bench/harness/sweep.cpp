#include "bench/harness/sweep.h"

#include "bench/harness/items.h"
#include "bench/harness/slice.h"
#include "support/text.h"

#include <deque>

namespace clhsm::bench {
namespace {

// A run is as many calls as take about this long, on different items.
constexpr double least_run_seconds = 0.003;
// A back end that takes this long for a batch, and three times as long as another, will not catch up.
constexpr double hopeless_seconds = 0.03;

// A module reads CLHSM_DEVICE once, so each contender is a copy of its own.
struct Contender {
    Contender(const std::filesystem::path& original, std::string forced)
        : device(std::move(forced)), module(copy_for(original, device)), session(open_own_partition(module)) {}

    static std::filesystem::path copy_for(const std::filesystem::path& original, const std::string& device) {
        static std::size_t copies = 0;
        auto copy = std::filesystem::path(environment("CLHSM_HOME")) / (std::to_string(copies++) + ".so");
        std::filesystem::copy_file(original, copy);
        setenv("CLHSM_DEVICE", device.c_str(), 1);
        return copy;
    }

    // The seconds that one call took.
    double run(Workload& workload, std::size_t size, std::size_t count, SweepRow& row) {
        const auto calls =
            std::clamp<std::size_t>(static_cast<std::size_t>(least_run_seconds / last_seconds), 1, count / size);
        CLHSM_BATCH whole = workload.batch();
        whole.hKey = key;
        Slice(whole, 0, calls * size).poison();
        std::deque<Slice> slices;
        for (std::size_t call = 0; call < calls; call++) slices.emplace_back(whole, call * size, size);
        const double seconds = seconds_for([&] {
            for (const Slice& slice : slices)
                module.check(module.batch().Run(session->handle(), slice.batch()), "run a batch");
        });
        check_results(workload, calls * size);
        row.checked += calls * size;
        return last_seconds = seconds / static_cast<double>(calls);
    }

    std::string device;
    client::Module module;
    std::unique_ptr<client::TokenSession> session;
    CK_OBJECT_HANDLE key = CK_INVALID_HANDLE;
    double last_seconds = 1;
};

} // namespace

double SweepRow::auto_over_best() const {
    double best = 0;
    for (const auto& [device, rate] : per_second) best = std::max(best, device == "auto" ? 0 : rate);
    return per_second.at("auto") / best;
}

std::vector<SweepRow> sweep(const std::filesystem::path& module_path, const WorkloadKind& kind, const Plan& plan,
                            const std::vector<std::string>& devices) {
    if (!kind.has_batches) throw std::runtime_error(kind.name + " has no batches to sweep");
    std::deque<Contender> all;
    Contender& automatic = all.emplace_back(module_path, "auto");
    const std::unique_ptr<Workload> workload = kind.make(*automatic.session, plan.workload);
    const bool has_gpu = warm_up_finds_gpu(*automatic.session, workload->batch());
    const bool wants_all = std::count(devices.begin(), devices.end(), "all") != 0;
    if (wants_all || devices.empty()) {
        for (const char* usual : {"openssl", "native"}) all.emplace_back(module_path, usual);
        if (has_gpu) all.emplace_back(module_path, "gpu");
    }
    if (wants_all) {
        try {
            all.emplace_back(module_path, "cpu");
        } catch (const client::Error&) { // there is no OpenCL runtime for the CPU
        }
    } else {
        for (const std::string& device : devices) all.emplace_back(module_path, device);
    }
    const std::size_t count =
        plan.workload.count != 0 ? plan.workload.count : usual_count(has_gpu) / workload->smaller_by();
    workload->generate(count);

    std::vector<Contender*> running;
    for (Contender& one : all) {
        one.key = workload->make_key(*one.session);
        running.push_back(&one);
    }
    std::vector<SweepRow> rows;
    reference::Random random = fresh_random();
    for (std::size_t size = 1; size <= count; size *= 2) {
        SweepRow& row = rows.emplace_back(SweepRow{size});
        std::map<Contender*, std::vector<double>> times;
        for (Contender* one : running) one->run(*workload, size, count, row);
        for (std::size_t run = 0; run < plan.runs; run++) {
            // Each leaves the cores awake or asleep for the next, so none may always follow the same one.
            std::shuffle(running.begin(), running.end(), random);
            for (Contender* one : running) times[one].push_back(one->run(*workload, size, count, row));
        }
        double least = HUGE_VAL;
        for (auto& [one, seconds] : times) {
            std::sort(seconds.begin(), seconds.end());
            one->last_seconds = median(seconds);
            row.per_second[one->device] = static_cast<double>(size) / one->last_seconds;
            if (one != &automatic) least = std::min(least, one->last_seconds);
        }
        row.auto_device = device_for(*automatic.session, workload->batch(), size);
        std::erase_if(running, [&](const Contender* one) {
            return one != &automatic && one->last_seconds > std::max(hopeless_seconds, 3 * least);
        });
    }
    return rows;
}

} // namespace clhsm::bench
