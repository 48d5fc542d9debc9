#include "bench/report/survey.h"

#include "bench/report/figures.h"
#include "bench/report/json_line.h"
#include "bench/report/page.h"
#include "bench/workloads/packets.h"
#include "support/cores.h"
#include "support/temporary_directory.h"
#include "support/utc.h"
#include "support/whole_file.h"

#include <openssl/crypto.h>
#include <spawn.h>
#include <sys/wait.h>

#include <iostream>

namespace clhsm::bench {
namespace {

using Words = std::vector<std::string>;

struct Ending {
    bool is_good;
    std::string out, err;
};

// In a process of its own, so that no driver, thread or memory of one measurement is there for the next.
Ending run_self(Words words) {
    const TemporaryDirectory folder;
    const std::array files{folder.path() / "out", folder.path() / "err"};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    const ScopeExit release([&] { posix_spawn_file_actions_destroy(&actions); });
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, files[0].c_str(), O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, files[1].c_str(), O_WRONLY | O_CREAT, 0600);
    std::vector<char*> pointers(words.size() + 1);
    std::transform(words.begin(), words.end(), pointers.begin(), [](std::string& word) { return word.data(); });
    pid_t child = 0;
    int status = -1;
    if (posix_spawn(&child, "/proc/self/exe", &actions, nullptr, pointers.data(), environ) != 0 ||
        waitpid(child, &status, 0) != child)
        throw std::runtime_error("cannot start a measurement");
    const auto contents = [](const std::filesystem::path& file) {
        return std::string(text_of(read_text_file(file, 1U << 24)));
    };
    const std::string ending = WIFSIGNALED(status) ? "\nit ended with signal " + std::to_string(WTERMSIG(status)) : "";
    return {status == 0, contents(files[0]), std::string(trim(contents(files[1]) + ending))};
}

std::string this_machine() {
    std::ifstream facts("/proc/cpuinfo");
    std::string model = "a CPU";
    for (std::string line; std::getline(facts, line);) {
        if (line.starts_with("model name")) model = trim(line.substr(line.find(':') + 1));
    }
    return std::to_string(usable_cores()) + " cores of " + model + " with " + OpenSSL_version(OPENSSL_VERSION);
}

bool is_among(const std::string& name, const Words& names) { return std::count(names.begin(), names.end(), name) != 0; }

class Surveyor {
public:
    explicit Surveyor(const Survey& survey) : survey_(survey) {
        if (survey.other_module.empty()) return;
        // Once, and here, since each further try of a wrong PIN would bring a lock-out nearer.
        const client::Module module(survey.other_module);
        const client::Token token = module.find_token(survey.partition);
        if (environment("CLHSM_PIN").empty())
            throw std::runtime_error("another module needs its user's PIN in CLHSM_PIN");
        if (module.has_batches()) throw std::runtime_error("for a report, --module names another maker's module");
        client::TokenSession(module, token.slot).login(CKU_USER, bytes_of(environment("CLHSM_PIN")));
        other_name_ = std::filesystem::path(survey.other_module).stem();
    }

    Json measure_all() {
        for (const WorkloadKind& kind : all_workloads()) {
            if (is_wanted(kind.name) && kind.has_batches) measure_batches(kind.name);
            if (is_wanted(kind.name)) measure_calls(kind);
        }
        if (is_wanted("v2x")) run("batches", {"v2x", "--openssl"}, survey_.count);
        for (const PacketKind& kind : all_packet_kinds()) {
            if (is_wanted(kind.name)) run("packets", {kind.name}, survey_.count);
        }
        return runs_;
    }

    const std::string& failure() const { return failure_; }

private:
    bool is_wanted(const std::string& name) const {
        return survey_.workloads.empty() || is_among(name, survey_.workloads);
    }

    void measure_batches(const std::string& name) {
        const bool is_classical = is_among(name, {"suci-a", "suci-b", "ecdsa-verify", "milenage", "aka-5g"});
        Words words{name, "--energy"};
        if (is_classical || name == "ecdsa-sign" || (name.starts_with("ml") && OpenSSL_version_num() >= 0x30500000))
            words.emplace_back("--openssl");
        run("batches", words, survey_.count);
        if (is_classical)
            run("sizes", {name, "--sweep", "--against", "all"}, survey_.count != 0 ? survey_.count : 1U << 20);
    }

    void measure_calls(const WorkloadKind& kind) {
        const bool on_threads =
            is_among(kind.name, {"suci-a", "suci-b", "ecdsa-verify", "milenage", "ecdh", "ecdsa-sign"});
        if (kind.has_batches && !on_threads) return;
        for (const bool is_other : {false, true}) {
            if (is_other && other_name_.empty()) return;
            for (std::size_t threads = 1; threads <= (on_threads ? survey_.most_threads : 1); threads *= 2) {
                const std::size_t count =
                    survey_.count != 0 ? survey_.count : std::clamp(1024 * threads, 1024UL, 2048 * usable_cores());
                Words words{kind.name, "--single", "--threads", std::to_string(threads)};
                if (kind.has_batches && !is_other) words.emplace_back("--openssl");
                if (!run(on_threads ? "threads" : "calls", words,
                         std::clamp(count, 16 * threads, std::max(16 * threads, 1UL << 16)), is_other))
                    break;
            }
        }
    }

    bool run(const std::string& part, Words words, std::size_t count, bool is_other = false) {
        if (!failure_.empty()) return false;
        words.insert(words.begin(), "clhsm-bench");
        if (count != 0) words.insert(words.end(), {"--count", std::to_string(count)});
        words.insert(words.end(), {"--runs", std::to_string(survey_.runs != 0 ? survey_.runs : 5), "--json"});
        if (is_other) words.insert(words.end(), {"--module", survey_.other_module});
        if (is_other && !survey_.partition.empty()) words.insert(words.end(), {"--partition", survey_.partition});
        std::string command;
        for (const std::string& word : words) append_item(command, " ", printable(word));
        std::cerr << command << '\n';

        const Ending ending = run_self(words);
        if (!ending.is_good && !is_other) failure_ = ending.err.empty() ? "it gave no reason" : ending.err;
        Json& record = runs_.emplace_back(Json{{"part", part},
                                               {"module", is_other ? other_name_ : "clhsm"},
                                               {"command", command},
                                               {"results", Json::array()}});
        if (!ending.is_good) {
            record["error"] = ending.err;
            return false;
        }
        for (std::string_view rest = ending.out; !rest.empty();) {
            const std::string_view line = take_until(rest, '\n');
            if (line.starts_with("{\"workload\""))
                record["results"].push_back(Json::parse(line)); // a module may print too
        }
        return true;
    }

    const Survey& survey_;
    std::string other_name_;
    std::string failure_; // of clhsm's, which ends the survey
    Json runs_ = Json::array();
};

} // namespace

void write_comparison(const Survey& survey) {
    Surveyor surveyor(survey);
    std::filesystem::create_directories(survey.folder);
    if (!std::filesystem::is_empty(survey.folder))
        throw std::runtime_error(in_quotes(survey.folder.string()) +
                                 " is not empty, and is left as it is; name another with --out");
    if (access(survey.folder.c_str(), W_OK) != 0)
        throw std::runtime_error("cannot write in " + in_quotes(survey.folder.string()));

    const Json report{{"program", "clhsm " CLHSM_VERSION},
                      {"machine", this_machine()},
                      {"date", utc_date(std::time(nullptr))},
                      {"runs", surveyor.measure_all()},
                      {"published", published()}};
    const auto write = [&](const std::string& name, const std::string& contents) {
        if (!(std::ofstream(survey.folder / name) << contents << std::flush))
            throw std::runtime_error("cannot write " + in_quotes((survey.folder / name).string()));
    };
    write("report.json", one_line(report));
    write("figures.md", figures_page(report));
    for (const auto& [name, contents] : comparison_files(report)) write(name, contents);
    std::cout << (survey.folder / "report.html").string() << '\n';
    if (!surveyor.failure().empty()) throw std::runtime_error("the report is cut short: " + surveyor.failure());
}

} // namespace clhsm::bench
