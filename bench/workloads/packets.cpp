#include "bench/workloads/packets.h"

#include "bench/harness/device.h"
#include "bench/meters/bus.h"
#include "bench/peers/packet_libraries.h"

#include <barrier>
#include <thread>

namespace clhsm::bench {
namespace {

class PacketCalls {
public:
    PacketCalls(const client::TokenSession& session, const PacketKind& kind)
        : session_(session), kind_(kind), parameters_{kind.mechanism, kind.integrity, {}} {}

    CLHSM_BATCH batch() {
        mechanism_ = kind_.integrity != 0 ? CK_MECHANISM{CKM_CLHSM_PDCP, &parameters_, sizeof parameters_}
                                          : CK_MECHANISM{kind_.mechanism, nullptr, 0};
        return {sizeof(CLHSM_BATCH),
                plain::is_mac(kind_.mechanism) ? CKF_SIGN : CKF_ENCRYPT,
                &mechanism_,
                CK_INVALID_HANDLE,
                0,
                nullptr,
                0,
                nullptr,
                0};
    }

    double time_batch(Traffic& traffic) {
        const std::array columns{
            traffic.data.as(CLHSM_COLUMN_DATA), traffic.results.as(CLHSM_COLUMN_RESULT, traffic.lengths.data()),
            CLHSM_COLUMN{CLHSM_COLUMN_PACKET, traffic.packets.data(), traffic.count * sizeof(CLHSM_PACKET),
                         sizeof(CLHSM_PACKET), nullptr, nullptr}};
        CLHSM_BATCH request = batch();
        request.ulItemCount = traffic.count;
        request.pColumns = columns.data();
        request.ulColumnCount = columns.size();
        request.pStatuses = traffic.statuses.data();
        return seconds_for([&] {
            session_.module().check(session_.module().batch().Run(session_.handle(), &request), "run a batch");
        });
    }

    double time_single(Traffic& traffic, std::size_t item) {
        const client::Module& module = session_.module();
        const bool signs = plain::is_mac(kind_.mechanism);
        parameters_.packet = traffic.packets[item];
        CK_MECHANISM mechanism = kind_.integrity != 0
                                     ? *batch().pMechanism
                                     : CK_MECHANISM{kind_.mechanism, &parameters_.packet, sizeof(CLHSM_PACKET)};
        CK_ULONG size = traffic.result_size;
        const double taken = seconds_for([&] {
            module.check((signs ? module->C_SignInit : module->C_EncryptInit)(session_.handle(), &mechanism,
                                                                              parameters_.packet.hCipherKey),
                         "start on a packet");
            traffic.statuses[item] = static_cast<std::uint32_t>((signs ? module->C_Sign : module->C_Encrypt)(
                session_.handle(), traffic.data.at(item).data(), traffic.size, traffic.results.at(item).data(), &size));
        });
        traffic.lengths[item] = static_cast<std::uint32_t>(size);
        return taken;
    }

private:
    const client::TokenSession& session_;
    const PacketKind& kind_;
    CLHSM_PDCP_PARAMS parameters_;
    CK_MECHANISM mechanism_{};
};

// From the moment that all threads are ready to the last one's end, so that starting them does not count against it.
double time_rivals(const std::vector<Rival>& rivals, std::size_t count) {
    using Clock = std::chrono::steady_clock;
    std::vector<Clock::time_point> moments;
    std::barrier meeting(static_cast<std::ptrdiff_t>(rivals.size()),
                         [&]() noexcept { moments.push_back(Clock::now()); });
    on_threads(rivals.size(), count, [&](std::size_t share, std::size_t begin, std::size_t end) {
        meeting.arrive_and_wait();
        rivals[share].run(begin, end);
        meeting.arrive_and_wait();
    });
    return std::chrono::duration<double>(moments.back() - moments.front()).count();
}

PacketMeasurement measure_traffic(PacketCalls& calls, const PacketKind& kind, const Bearers& bearers, Traffic& traffic,
                                  const Plan& plan, const PacketPlan& packets) {
    PacketMeasurement result;
    std::function<double()> run = [&] { return calls.time_batch(traffic); };
    if (packets.is_resident) run = make_resident(kind, bearers, traffic, result.device);
    if (plan.workload.single) {
        run = [&] {
            double total = 0;
            for (std::size_t item = 0; item < traffic.count; item++)
                total += result.latencies.emplace_back(calls.time_single(traffic, item));
            return total;
        };
    }
    std::vector<Rival> rivals;
    while (plan.against_openssl && rivals.size() < (plan.workload.single ? 1 : usable_cores())) {
        std::optional<Rival> rival = rival_for(kind, bearers, traffic);
        if (!rival) break;
        result.rival = rivals.emplace_back(std::move(*rival)).name;
    }
    std::optional<Bus> bus;
    if (packets.times_copies)
        bus.emplace(opencl_device("--copies"), traffic.data.all().size(), traffic.results.all().size());

    // These expand the keys, and let the scheduler meet the size.
    for (int i = 0; i < 3; i++) run();
    result.latencies.clear();
    for (std::size_t i = 0; i < plan.runs; i++) {
        traffic.poison();
        result.seconds.push_back(run());
        traffic.check("the module", true);
        result.checked += traffic.count;
        if (bus) result.copy_seconds.push_back(bus->run());
        if (rivals.empty()) continue;
        traffic.poison();
        result.rival_seconds.push_back(time_rivals(rivals, traffic.count));
        traffic.check(result.rival.c_str(), false);
    }
    if (!plan.workload.single) result.latencies = result.seconds;
    for (std::vector<double>* times : {&result.seconds, &result.rival_seconds, &result.copy_seconds})
        std::ranges::sort(*times);
    return result;
}

} // namespace

std::vector<PacketMeasurement> measure_packets(const client::TokenSession& session, const PacketKind& kind,
                                               const Plan& plan, const PacketPlan& packets) {
    PacketCalls calls(session, kind);
    const bool is_large = packets.is_resident ||
                          (!plan.workload.single && (warm_up_finds_gpu(session, calls.batch()) || usable_cores() >= 8));
    const Bearers bearers(session, kind, packets.keys);
    std::vector<PacketMeasurement> results;
    for (const std::size_t size : packets.sizes) {
        const std::size_t usual = is_large ? std::min(usual_count(true), (std::size_t{1} << 28) / size) : 4096;
        Traffic traffic(session, kind, bearers, plan.workload.count != 0 ? plan.workload.count : usual, size,
                        plan.workload.pinned);
        PacketMeasurement& result = results.emplace_back(measure_traffic(calls, kind, bearers, traffic, plan, packets));
        result.size = size;
        result.count = traffic.count;
        // The module is asked in packets of 1,500 bytes, where each costs as much as 150 more.
        const std::size_t usual_packets = std::clamp<std::size_t>(
            (plan.workload.single ? 1 : traffic.count) * (size + 150) / 1650, 1, CLHSM_BATCH_MAX_ITEMS);
        if (result.device.empty()) result.device = device_for(session, calls.batch(), usual_packets);
    }
    return results;
}

} // namespace clhsm::bench
