#include "bench/workloads/v2x.h"

#include "bench/meters/utilisation.h"
#include "clients/rsu/format/times.h"
#include "clients/traffic/traffic.h"
#include "reference/curves.h"
#include "support/periodic.h"
#include "support/text.h"

#include <cmath>
#include <iostream>

namespace clhsm::bench {
namespace {

using Unit = Handle<clhsm_rsu, clhsm_rsu_free>;
using SteadyClock = std::chrono::steady_clock;

// Long enough for every vehicle to be known, and to have had its table made.
constexpr std::size_t messages_to_settle = 64;
constexpr std::size_t seconds_between_reloads = 2;

template <class Function, class... Arguments>
std::string ask_unit(Function function, Arguments... arguments) {
    std::array<char, 1024> text{};
    if (function(arguments..., text.data(), text.size()) != CLHSM_RSU_OK) throw std::runtime_error(text.data());
    return text.data();
}

Unit new_unit(const std::string& uri, std::size_t signers) {
    clhsm_rsu_options options{};
    options.size = sizeof options;
    options.uri = uri.c_str();
    options.max_signers = std::max<std::size_t>(signers, 65536);
    clhsm_rsu* made = nullptr;
    ask_unit(clhsm_rsu_new, &options, &made);
    return Unit(made);
}

void allow_repeats(clhsm_rsu* unit) {
    for (const std::uint32_t psid : traffic::usual_psids) {
        clhsm_rsu_profile profile{};
        profile.size = sizeof profile;
        const bool is_read = clhsm_rsu_get_profile(unit, psid, &profile) == CLHSM_RSU_OK;
        profile.allows_repeats = 1;
        if (!is_read || clhsm_rsu_set_profile(unit, psid, &profile) != CLHSM_RSU_OK)
            throw std::runtime_error("the library did not take a profile");
    }
}

// One stretch of traffic, of which each message is verified once. It starts with a part that is not timed.
struct Recording {
    Recording(const Plan& plan, std::size_t run_size) : count(run_size) {
        road.vehicles = plan.vehicles != 0 ? plan.vehicles
                        : plan.rate != 0   ? std::max<std::size_t>(plan.rate / traffic::messages_per_second, 1)
                                           : std::max<std::size_t>(count / messages_to_settle, 1);
        road.is_implicit = plan.is_implicit;
        road.revoked = plan.is_implicit && !plan.weighs_crl ? std::min(plan.crl_entries, road.vehicles / 100) : 0;
        road.start = rsu::system_time_now();
        traffic::Traffic source(road);
        make_lists(source, plan);
        untimed = std::max(std::min(count, road.vehicles * messages_to_settle), road.vehicles);
        if (plan.rate != 0) untimed = road.vehicles * messages_to_settle;
        const std::size_t all = untimed + count * plan.runs;
        while (messages.size() < all) {
            for (const traffic::Heard& heard : source.next(std::min<std::size_t>(all - messages.size(), 1 << 20))) {
                append(bytes, heard.frame);
                messages.push_back(heard.as(road.framing));
                verdicts.push_back(heard.verdict);
            }
        }
        const std::uint8_t* next = bytes.data();
        for (clhsm_rsu_message& message : messages) message.data = std::exchange(next, next + message.size);
    }

    // Trust comes as a deployed unit gets it.
    void make_lists(const traffic::Traffic& source, const Plan& plan) {
        const traffic::TestPki& pki = source.pki();
        traffic::Validity validity = source.validity();
        if (road.is_implicit) {
            const std::array electors{new_elector(validity), new_elector(validity), new_elector(validity)};
            trusted = {electors[0].certificate, electors[1].certificate, electors[2].certificate,
                       chain_file(pki, electors, validity)};
        } else {
            const traffic::Holder manager = new_manager(road.curve, validity);
            trusted = {manager.certificate, ectl(pki, manager, validity), root_ctl(pki, validity),
                       etsi_crl(pki, validity, {})};
        }
        const std::size_t reloads = plan.reloads ? count * plan.runs / plan.rate / seconds_between_reloads : 0;
        for (; crls.size() <= reloads; validity.start += rsu::microseconds_per_second)
            crls.push_back(source.linkage_crl(plan.crl_entries, validity));
    }

    // With no such CRL, it goes without.
    void load_into(clhsm_rsu* unit, std::size_t crl) const {
        std::vector<clhsm_rsu_source> sources;
        const auto add = [&](const Bytes& file) {
            sources.push_back({CLHSM_RSU_ANCHORS, nullptr, file.data(), file.size()});
        };
        std::ranges::for_each(trusted, add);
        if (crl < crls.size()) add(crls[crl]);
        ask_unit(clhsm_rsu_reload, unit, sources.data(), sources.size());
    }

    std::size_t count;
    std::size_t untimed = 0;
    traffic::Road road;
    std::vector<Bytes> trusted;
    std::vector<Bytes> crls; // each newer than the one before
    Bytes bytes;
    std::vector<clhsm_rsu_message> messages;
    std::vector<clhsm_rsu_verdict> verdicts;
};

// The least that OpenSSL could be asked to do: one key throughout, and the digests given.
class BareVerifying {
public:
    BareVerifying() {
        reference::Random random(std::random_device{}());
        const Bytes key = reference::random_bytes(random, 32);
        point_ = reference::public_key(client::Scheme::profile_b, key);
        reference::Ecdsa signer;
        for (auto& [digest, signature] : items_) {
            digest = reference::random_bytes(random, 32);
            signature = signer.sign(key, reference::random_bytes(random, 32), digest);
        }
    }

    double rate(std::size_t threads) const {
        const std::size_t count = 4096 * threads;
        return static_cast<double>(count) / seconds_for([&] {
                   on_threads(threads, count, [&](std::size_t /*share*/, std::size_t begin, std::size_t end) {
                       reference::Ecdsa verifier;
                       const auto verify = [&](std::size_t item) {
                           const auto& [digest, signature] = items_[item % items_.size()];
                           return verifier.verify(point_, digest, signature);
                       };
                       check_all(begin, end, verify, "OpenSSL");
                   });
               });
    }

private:
    Bytes point_;
    std::array<std::pair<Bytes, Bytes>, 256> items_;
};

class RoadTrial {
public:
    RoadTrial(const std::string& uri, const Plan& plan, const Recording& recording)
        : plan_(plan), recording_(recording), unit_(placed_unit(uri)), verdicts_(recording.messages.size()) {
        result_.more.emplace_back("load_ms", 1000 * seconds_for([&] { recording.load_into(unit_.get(), 0); }));
        if (plan.weighs_replay_check || plan.weighs_crl) {
            lenient_unit_ = placed_unit(uri);
            recording.load_into(lenient_unit_.get(), plan.weighs_crl ? SIZE_MAX : 0);
        }
        if (plan.weighs_replay_check) allow_repeats(lenient_unit_.get());
        result_.count = recording.count;
    }

    Measurement run() {
        const std::string device = ask_unit(clhsm_rsu_warm_up, unit_.get(), recording_.count);
        std::vector<clhsm_rsu_result> results(std::max(recording_.count, recording_.untimed));
        verify(0, recording_.untimed, results);
        if (lenient_unit_) rate_without_check(0, recording_.untimed, results);
        std::optional<BareVerifying> openssl;
        if (plan_.against_openssl) openssl.emplace();

        const GpuWatch gpu(device.find("NVIDIA") != std::string::npos);
        plan_.rate != 0 ? run_stream(openssl) : run_batches(results, openssl);
        if (const auto percent = gpu.percent(); percent && !openssl) result_.more.emplace_back("gpu_percent", *percent);
        check_all(
            0, verdicts_.size(), [&](std::size_t item) { return verdicts_[item] == recording_.verdicts[item]; },
            "the library");
        result_.checked = verdicts_.size() - recording_.untimed;
        result_.more.emplace_back("cpu_percent", 100 * cpu_time_ / wall_time_ / static_cast<double>(usable_cores()));
        result_.more.emplace_back("cpu_us_each", 1e6 * cpu_time_ / static_cast<double>(result_.checked));
        result_.more.emplace_back("vehicles", recording_.road.vehicles);
        result_.device =
            ask_unit(clhsm_rsu_warm_up, unit_.get(), plan_.rate != 0 ? 1 + plan_.rate / 500 : recording_.count);
        std::sort(result_.rates.begin(), result_.rates.end());
        std::sort(result_.openssl_rates.begin(), result_.openssl_rates.end());
        return result_;
    }

private:
    Unit placed_unit(const std::string& uri) const {
        Unit unit = new_unit(uri, 4 * recording_.road.vehicles);
        const clhsm_rsu_place place{sizeof place, 423314000, -830458000, 1000, traffic::test_country, 0, 0};
        ask_unit(clhsm_rsu_set_place, unit.get(), &place);
        return unit;
    }

    void timed(std::size_t count, const std::function<void()>& work) {
        const double before = cpu_seconds();
        const double taken = seconds_for(work);
        cpu_time_ += cpu_seconds() - before;
        wall_time_ += taken;
        result_.rates.push_back(static_cast<double>(count) / taken);
    }

    void verify(std::size_t begin, std::size_t count, std::vector<clhsm_rsu_result>& results) {
        const auto work = [&] {
            ask_unit(clhsm_rsu_verify, unit_.get(), &recording_.messages[begin], count, results.data());
        };
        begin != 0 ? timed(count, work) : work();
        on_all_cores(count, [&](std::size_t first, std::size_t end) {
            for (std::size_t i = first; i < end; i++)
                verdicts_[begin + i] = std::exchange(results[i].verdict, CLHSM_RSU_UNCHECKED);
        });
    }

    double rate_without_check(std::size_t begin, std::size_t count, std::vector<clhsm_rsu_result>& results) {
        const double taken = seconds_for([&] {
            ask_unit(clhsm_rsu_verify, lenient_unit_.get(), &recording_.messages[begin], count, results.data());
        });
        const auto is_right = [&](std::size_t item) {
            return std::exchange(results[item].verdict, CLHSM_RSU_UNCHECKED) == recording_.verdicts[begin + item];
        };
        on_all_cores(count,
                     [&](std::size_t first, std::size_t end) { check_all(first, end, is_right, "the library"); });
        return static_cast<double>(count) / taken;
    }

    void run_batches(std::vector<clhsm_rsu_result>& results, const std::optional<BareVerifying>& openssl) {
        std::vector<double> costs;
        double first_ratio = 0;
        for (std::size_t run = 0; run < plan_.runs; run++) {
            const std::size_t begin = recording_.untimed + run * recording_.count;
            // The two take turns to go first, since the second finds the caches warm and the keys' tables made. So
            // only a pair of runs gives a cost.
            double lenient = lenient_unit_ && run % 2 == 1 ? rate_without_check(begin, recording_.count, results) : 0;
            verify(begin, recording_.count, results);
            if (lenient_unit_ && run % 2 == 0) lenient = rate_without_check(begin, recording_.count, results);
            const double ratio = lenient_unit_ ? result_.rates.back() / lenient : 0;
            if (lenient_unit_ && run % 2 == 1) costs.push_back(100 * (1 - std::sqrt(first_ratio * ratio)));
            first_ratio = ratio;
            if (openssl) result_.openssl_rates.push_back(openssl->rate(usable_cores()));
        }
        std::sort(costs.begin(), costs.end());
        if (!costs.empty())
            result_.more.emplace_back(plan_.weighs_crl ? "crl_cost_percent" : "replay_cost_percent", median(costs));
    }

    // Messages arrive one by one and on schedule. The time of the thread that brings them counts too.
    void run_stream(const std::optional<BareVerifying>& openssl) {
        const auto note = [](void* self, void* tag, const clhsm_rsu_result* result) {
            auto& trial = *static_cast<RoadTrial*>(self);
            auto* verdict = static_cast<clhsm_rsu_verdict*>(tag);
            *verdict = result->verdict;
            const auto item = static_cast<std::size_t>(verdict - trial.verdicts_.data());
            trial.latencies_.push_back(
                std::chrono::duration<double, std::milli>(SteadyClock::now() - trial.arrival_of(item)).count());
        };
        const std::size_t count = verdicts_.size() - recording_.untimed;
        latencies_.reserve(count);
        std::size_t turns = 0;
        std::exception_ptr failure;
        Periodic reloader([&] {
            try {
                if (turns != 0 && turns < recording_.crls.size()) recording_.load_into(unit_.get(), turns);
            } catch (...) {
                failure = std::current_exception();
            }
            turns++;
            return Periodic::Pause(std::chrono::seconds(seconds_between_reloads));
        });
        start_ = SteadyClock::now();
        timed(count, [&] {
            const Handle<clhsm_rsu_stream, clhsm_rsu_stream_free> stream(
                clhsm_rsu_stream_new(unit_.get(), 0, note, this));
            for (std::size_t item = recording_.untimed; item < verdicts_.size(); item++) {
                std::this_thread::sleep_until(arrival_of(item));
                if (clhsm_rsu_stream_push(stream.get(), &recording_.messages[item], &verdicts_[item]) != CLHSM_RSU_OK)
                    throw std::runtime_error("the library cannot keep up with that rate");
            }
        });
        reloader.stop();
        if (failure) std::rethrow_exception(failure);
        if (plan_.reloads) result_.more.emplace_back("reloads", std::min(turns, recording_.crls.size()) - 1);
        std::sort(latencies_.begin(), latencies_.end());
        for (const auto& [name, share] : {std::pair("p50_ms", 0.5), {"p99_ms", 0.99}, {"p999_ms", 0.999}})
            result_.more.emplace_back(name, latencies_[static_cast<std::size_t>(share * static_cast<double>(count))]);
        if (!openssl) return;
        const double before = cpu_seconds();
        for (int turn = 0; turn < 4; turn++) openssl->rate(1);
        result_.more.emplace_back("openssl_cpu_us_each", 1e6 * (cpu_seconds() - before) / (4 * 4096));
    }

    SteadyClock::time_point arrival_of(std::size_t item) const {
        return start_ + std::chrono::nanoseconds((item - recording_.untimed) * 1000000000 / plan_.rate);
    }

    const Plan& plan_;
    const Recording& recording_;
    Unit unit_;
    Unit lenient_unit_; // without the check that is weighed
    std::vector<clhsm_rsu_verdict> verdicts_;
    std::vector<double> latencies_;
    SteadyClock::time_point start_;
    double cpu_time_ = 0;
    double wall_time_ = 0;
    Measurement result_;
};

} // namespace

std::vector<Measurement> measure_road(const std::string& uri, const Plan& plan,
                                      const std::vector<std::string>& devices) {
    const bool has_gpu = ask_unit(clhsm_rsu_warm_up, new_unit(uri, 0).get(), usual_count(true)).starts_with("gpu");
    const std::size_t usual = plan.rate != 0 ? 2 * plan.rate : usual_count(has_gpu);
    const std::size_t count = plan.workload.count != 0 ? plan.workload.count : usual;
    if (count * plan.runs > std::size_t{1} << 26)
        throw std::runtime_error("v2x holds all of its runs in memory, and takes at most 2^26 messages");
    if ((plan.weighs_crl || plan.weighs_replay_check) && plan.runs < 2)
        throw std::runtime_error("a cost needs at least two runs");
    const Recording recording(plan, count);

    std::vector<Measurement> results;
    for (const std::string& device : devices) {
        if (device == "gpu" && !has_gpu) {
            std::cerr << "clhsm-bench: this machine has no GPU in use, so that measurement is skipped\n";
            continue;
        }
        if (!device.empty()) setenv("CLHSM_DEVICE", device.c_str(), 1);
        results.push_back(RoadTrial(uri, plan, recording).run());
        results.back().setting = device;
    }
    return results;
}

} // namespace clhsm::bench
