#pragma once

#include "bench/harness/workload.h"

namespace clhsm::bench {

struct Plan {
    WorkloadOptions workload; // a count of zero is chosen to suit the device
    std::size_t runs = 20;
    bool against_openssl = false;
    std::size_t threads = 1;       // of single calls
    std::size_t rate = 0;          // items a second in a steady stream, or 0 for one batch after another
    std::size_t batch_size = 1024; // in that stream
    std::size_t vehicles = 0;      // for v2x; zero is chosen to suit the count or the rate
    bool is_implicit = false;
    std::size_t crl_entries = 100000;
    bool weighs_replay_check = false;
    bool weighs_crl = false;
    bool reloads = false;
    bool meters_energy = false;
    std::size_t soak_items = 0;
};

struct Measurement {
    std::string device;
    std::size_t count = 0;
    std::size_t checked = 0;   // results of timed runs, all of them right
    std::vector<double> rates; // one for each run, in ascending order
    std::vector<double> openssl_rates;
    std::optional<double> added_mib;
    bool is_single = false;
    std::string energy_of{};
    std::string setting{};                              // of CLHSM_DEVICE, where several are compared
    std::vector<std::pair<std::string, double>> more{}; // named with their units
};

double median(const std::vector<double>& sorted);
double percentile(const std::vector<double>& sorted, std::size_t per_thousand);

// Throws if any result is wrong.
Measurement measure(const client::TokenSession& session, const WorkloadKind& kind, const Plan& plan);

// Fills a token with keys. Then it times opening that token, from C_Initialize to the first search's answer, and
// searches by id and by label. The module must not be in use.
Measurement measure_objects(const std::filesystem::path& module_path, const Plan& plan);

// The parts of `measure` for a plan with a rate, and for a soak.
void measure_stream(const client::TokenSession& session, Workload& workload, const Plan& plan, Measurement& result);
void measure_soak(const client::TokenSession& session, Workload& workload, const Plan& plan, Measurement& result);

// These throw at the first wrong result.
void check_all(std::size_t begin, std::size_t end, const ItemCheck& check, const char* who);
void check_results(const Workload& workload, std::size_t count, std::size_t first = 0);

// What the module would give such a batch to, at that size.
std::string device_for(const client::TokenSession& session, CLHSM_BATCH batch, std::size_t count);
// Waits until the module's devices are ready for such batches. True if a GPU would get the most of a large one.
bool warm_up_finds_gpu(const client::TokenSession& session, const CLHSM_BATCH& batch);
constexpr std::size_t usual_count(bool has_gpu) { return has_gpu ? 1U << 20 : 1U << 16; }

CK_SLOT_ID slot_of(const client::TokenSession& session);
double seconds_for(const std::function<void()>& work);

constexpr std::string_view own_pin = "benchmark";

// A partition in CLHSM_HOME, which must be a temporary one, with its user logged in.
std::unique_ptr<client::TokenSession> open_own_partition(const client::Module& module);

} // namespace clhsm::bench
