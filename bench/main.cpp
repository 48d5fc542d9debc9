// The command line of `clhsm-bench`.
#include "bench/report/lines.h"
#include "bench/report/survey.h"
#include "bench/workloads/ceiling.h"
#include "bench/workloads/v2x.h"
#include "emulator/administration/throwaway.h"
#include "emulator/settings/configuration.h"
#include "support/command_line.h"
#include "support/paths.h"
#include "support/temporary_directory.h"

#include <unistd.h>

namespace clhsm::bench {
namespace {

struct Options {
    std::vector<std::string> workloads;
    std::string module;
    std::string partition;
    std::string folder = "report";
    Plan plan;
    PacketPlan packets;
    bool has_packet_options = false;
    std::vector<std::string> devices;
    bool sweep = false;
    bool compare = false;
    bool has_runs = false;
    bool json = false;
    bool is_served = false;
};

// The embedded module gets a partition in a temporary home. A server or another module holds real keys, so it is never
// initialised: the benchmark logs in to a token that exists.
std::unique_ptr<client::TokenSession> open_session(const client::Module& module, const Options& options) {
    if (module.has_batches() && !options.is_served) return open_own_partition(module);
    const ByteView pin = bytes_of(environment("CLHSM_PIN"));
    if (pin.empty()) throw std::runtime_error("a server or another module needs its user's PIN in CLHSM_PIN");
    auto session = std::make_unique<client::TokenSession>(module, module.find_token(options.partition).slot);
    session->login(CKU_USER, pin);
    return session;
}

// Each workload starts the module afresh, in a temporary home that has the user's clhsm.toml.
struct OwnHome {
    OwnHome() {
        static const std::filesystem::path limits = clhsm_home() / "clhsm.toml";
        if (std::filesystem::exists(limits))
            std::filesystem::create_symlink(absolute(limits), folder.path() / "clhsm.toml");
        setenv("CLHSM_HOME", folder.path().c_str(), 1);
    }

    TemporaryDirectory folder;
};

std::filesystem::path module_path(const Options& options) {
    return options.module.empty() ? client::bundled_module() : std::filesystem::path(options.module);
}

Measurement run_one(const WorkloadKind& kind, const Options& options) {
    const std::filesystem::path path = module_path(options);
    if (options.plan.rate != 0 && !kind.has_batches) throw std::runtime_error(kind.name + " has no batches to submit");
    if (options.plan.rate != 0 && options.plan.against_openssl)
        throw std::runtime_error("only v2x takes both --rate and --openssl");
    if (kind.name == "ceiling") return measure_ceiling(options.plan);
    if (!kind.make) return measure_objects(path, options.plan);
    const client::Module module(path);
    if (!module.has_batches() && kind.has_batches && !options.plan.workload.single)
        throw std::runtime_error("the module has no batch interface; give --single");
    return measure(*open_session(module, options), kind, options.plan);
}

std::vector<Measurement> run_road(const Options& options) {
    Plan plan = options.plan;
    if (options.sweep || plan.workload.single) throw std::runtime_error("v2x takes neither --sweep nor --single");
    if (!options.has_runs) plan.runs = 5; // signing its messages takes longer than all else
    const std::string uri =
        "pkcs11:" + (options.partition.empty() ? "" : "token=" + percent_encoded(options.partition)) +
        "?module-path=" + percent_encoded(module_path(options).string());
    return measure_road(
        uri, plan, options.compare ? std::vector<std::string>{"native", "gpu", "auto"} : std::vector<std::string>(1));
}

std::string run_packets(const PacketKind& kind, const Options& options) {
    Plan plan = options.plan;
    if (options.sweep || plan.rate != 0 || plan.threads != 1)
        throw std::runtime_error(kind.name + " takes no --sweep, --rate or --threads");
    if (!options.has_runs) plan.runs = plan.workload.single ? 5 : 100; // enough for a 99th percentile
    const client::Module module(module_path(options));
    if (!module.has_batches()) throw std::runtime_error(kind.name + " needs clhsm's own mechanisms");
    return packet_report(kind.name, measure_packets(*open_session(module, options), kind, plan, options.packets),
                         options.json);
}

int run(const std::vector<WorkloadKind>& kinds, const Options& options) {
    std::vector<std::pair<const WorkloadKind*, Measurement>> results;
    const std::string tuning(trim(environment("CLHSM_TUNING")));
    std::optional<OwnHome> home;
    bool is_filled = false;
    for (const std::string& name : options.workloads) {
        const auto kind =
            std::find_if(kinds.begin(), kinds.end(), [&](const WorkloadKind& k) { return k.name == name; });
        if (isatty(STDERR_FILENO) == 1) std::cerr << "Making and timing " << name << "...\n";
        if (options.is_served && (name == "objects" || options.sweep || options.compare))
            throw std::runtime_error(
                "objects, --sweep and --compare work on the embedded module, not through a server");
        if (options.plan.workload.stored && name != "suci-a" && name != "suci-b")
            throw std::runtime_error("only suci-a and suci-b take --stored");
        if ((options.plan.soak_items != 0 || options.plan.meters_energy) && !kind->has_batches)
            throw std::runtime_error(name + " takes no --soak or --energy");
        // The workload that fills a partition gets one of its own, and times a real login.
        if (!options.is_served && (!home || is_filled || name == "objects")) {
            home.emplace();
            if (name != "objects" && options.module.empty())
                emulator::make_throwaway_partition(home->folder.path(), 0, "benchmark",
                                                   {{CKU_SO, own_pin}, {CKU_USER, own_pin}});
        }
        is_filled = name == "objects";
        // Batches run the same items again and again, which must not earn their keys tables. Single calls have one key.
        setenv("CLHSM_TUNING",
               (name == "v2x" || options.plan.workload.single ? tuning
                : tuning.empty()                              ? "tables=0"
                                                              : "tables=0," + tuning)
                   .c_str(),
               1);
        const auto& packet_kinds = all_packet_kinds();
        const auto on_packets =
            std::find_if(packet_kinds.begin(), packet_kinds.end(), [&](const PacketKind& k) { return k.name == name; });
        if (on_packets != packet_kinds.end()) {
            std::cout << run_packets(*on_packets, options) << std::flush;
            continue;
        }
        if (options.has_packet_options)
            throw std::runtime_error(name + " takes no --bytes, --keys, --resident or --copies");
        if (name == "v2x") {
            const std::vector<Measurement> measured = run_road(options);
            for (const Measurement& one : measured) {
                if (options.json) std::cout << json_report(*kind, options.plan, one) << std::flush;
                if (!options.compare) results.emplace_back(&*kind, one);
            }
            if (options.compare && !options.json) std::cout << road_report(measured) << std::flush;
            continue;
        }
        if (options.sweep) {
            std::cout << sweep_report(*kind, sweep(module_path(options), *kind, options.plan, options.devices),
                                      options.json)
                      << std::flush;
            continue;
        }
        results.emplace_back(&*kind, run_one(*kind, options));
        if (options.json) std::cout << json_report(*kind, options.plan, results.back().second) << std::flush;
    }
    if (!options.json && !results.empty()) std::cout << table_report(results) << std::flush;
    if (!std::cout) throw std::runtime_error("cannot write the output");
    return 0;
}

int report(const CLI::App& app, const Options& options) {
    if (options.is_served)
        throw std::runtime_error("a report is of the embedded module; unset CLHSM_SERVER and [client]");
    Survey survey{options.workloads,
                  options.folder,
                  options.module,
                  options.partition,
                  options.plan.workload.count,
                  options.has_runs ? options.plan.runs : 0};
    std::erase(survey.workloads, "report");
    if (app.count("--threads") != 0) survey.most_threads = options.plan.threads;
    const std::set<std::string> taken{"WORKLOAD", "--out", "--module", "--partition", "--count", "--runs", "--threads"};
    for (const CLI::Option* given : app.parse_order()) {
        if (!taken.contains(given->get_name())) throw std::runtime_error("report takes no " + given->get_name());
    }
    write_comparison(survey);
    return 0;
}

int parse_and_run(int argc, char** argv) {
    std::vector<WorkloadKind> kinds = all_workloads();
    for (const char* name : {"v2x", "objects", "ceiling"}) kinds.push_back({name});
    for (const PacketKind& kind : all_packet_kinds()) kinds.push_back({kind.name});
    std::vector<std::string> names{"report"};
    for (const WorkloadKind& kind : kinds) names.emplace_back(kind.name);

    Options options;
    WorkloadOptions& workload = options.plan.workload;
    CLI::App app("Times a PKCS#11 module on fresh, distinct items, and checks every result.", "clhsm-bench");
    app.set_version_flag("--version", "clhsm-bench " CLHSM_VERSION);
    app.add_option("WORKLOAD", options.workloads,
                   "One or more. With report, these or else all are compared in JSON and HTML")
        ->required()
        ->check(CLI::IsMember(names));
    add_number(app, "--count", workload.count, 1, CLHSM_BATCH_MAX_ITEMS,
               "Items in a run; the default is 2^20 on a GPU, 2^16 otherwise, and 2^10 a thread for single calls");
    const CLI::Option* runs =
        add_number(app, "--runs", options.plan.runs, 1, 100000,
                   "Timed runs, of which the median counts; the default is 20, 5 for v2x, and 100 for packets");
    CLI::Option* openssl =
        app.add_flag("--openssl,--rival", options.plan.against_openssl,
                     "Also time the same work directly in OpenSSL or intel-ipsec-mb, after each run");
    CLI::Option* single = app.add_flag("--single", workload.single, "Use one plain PKCS#11 call for each item");
    add_number(app, "--threads", options.plan.threads, 1, 1024, "Threads that make single calls; the default is 1");
    CLI::Option* rate = add_number(app, "--rate", options.plan.rate, 1, 1000000000,
                                   "Submit so many items a second, and report their latency")
                            ->excludes(single);
    add_number(app, "--batch", options.plan.batch_size, 1, CLHSM_BATCH_MAX_ITEMS,
               "Items in each of those submissions; the default is 1024")
        ->needs(rate);
    CLI::Option* soak = add_number(app, "--soak", options.plan.soak_items, 1, std::size_t{1} << 50,
                                   "Run so many items from a pool of --count, in batches of changing size")
                            ->excludes(single, openssl, rate);
    CLI::Option* energy =
        app.add_flag("--energy", options.plan.meters_energy, "Also give items a joule, where power can be read")
            ->excludes(single, rate, soak);
    CLI::Option* sizes =
        app.add_flag("--sweep", options.sweep, "Compare auto with each back end at every power of two up to --count")
            ->excludes(single, openssl, rate, soak, energy);
    app.add_option("--against", options.devices,
                   "Those back ends, with commas between; the default is openssl,native and any gpu")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->needs(sizes)
        ->check(CLI::IsMember({"openssl", "native", "cpu", "gpu", "all"}));
    add_number(app, "--vehicles", options.plan.vehicles, 1, 4000000,
               "For v2x; the default is --count / 64, or --rate / 10");
    app.add_flag("--implicit", options.plan.is_implicit, "Give v2x implicit certificates");
    app.add_flag("--replay-cost", options.plan.weighs_replay_check,
                 "Repeat each run of v2x without the check for replays")
        ->excludes("--rate");
    add_number(app, "--crl-entries", options.plan.crl_entries, 0, 400000,
               "In v2x's linkage CRL; the default is 100000");
    app.add_flag("--crl-cost", options.plan.weighs_crl, "Repeat each run of v2x without that CRL")
        ->excludes("--rate", "--replay-cost");
    app.add_flag("--reloads", options.plan.reloads, "Reload all of v2x's lists, with a new CRL, every two seconds")
        ->needs("--rate");
    app.add_flag("--compare", options.compare,
                 "Run v2x on the CPU alone, the GPU alone and both, with their utilisation");
    app.add_option("--bytes", options.packets.sizes,
                   "Packets' sizes, with commas between; the default is 64,1024,1500,8192")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::Range(1UL, CLHSM_PACKET_MAX_BYTES));
    add_number(app, "--keys", options.packets.keys, 1, 1U << 20,
               "Keys that the packets are under; the default is 4096");
    app.add_flag("--resident", options.packets.is_resident,
                 "Time the packets' kernels alone, on data that stays on the device")
        ->excludes(single);
    app.add_flag("--copies", options.packets.times_copies,
                 "Also time bare copies of the packets' bytes to the device and back, after each run");
    app.add_flag("--pinned", workload.pinned, "Keep the columns in the module's pinned buffers");
    app.add_flag("--stored", workload.stored,
                 "Keep the SUCI key in the token meanwhile, so that all members share the work")
        ->excludes(sizes);
    app.add_flag("--count-cost", workload.weighs_counts, "Give half of the runs a key whose uses are counted")
        ->needs("--stored")
        ->excludes("--rate", "--soak");
    app.add_flag("--usage-limit", workload.weighs_limit, "Count them by a usage limit, and not as a home-network key's")
        ->needs("--count-cost");
    app.add_flag("--uncompressed", workload.uncompressed, "Give ecdsa-verify its keys uncompressed");
    app.add_option("--module", options.module,
                   "The default is the libclhsm.so beside this program. A report compares the two")
        ->type_name("PATH");
    app.add_option("--partition", options.partition, "The token of a server or another module, if there are several")
        ->type_name("LABEL");
    app.add_option("--out", options.folder, "An empty or new folder for the report; the default is report")
        ->type_name("PATH");
    app.add_flag("--json", options.json, "Print one line of JSON for each workload");
    return run_program(app, argc, argv, [&] {
        options.is_served = !emulator::read_configuration(clhsm_home()).client.servers.empty();
        options.has_runs = runs->count() != 0;
        options.has_packet_options =
            app.count("--bytes") + app.count("--keys") + app.count("--resident") + app.count("--copies") != 0;
        if (std::count(options.workloads.begin(), options.workloads.end(), "report") != 0) return report(app, options);
        if (app.count("--out") != 0) throw std::runtime_error("only report takes --out");
        return run(kinds, options);
    });
}

} // namespace
} // namespace clhsm::bench

// NOLINTNEXTLINE(bugprone-exception-escape): only a slip in declaring the options above throws this far
int main(int argc, char** argv) { return clhsm::bench::parse_and_run(argc, argv); }
