#include "bench/report/json_line.h"
#include "bench/report/lines.h"
#include "support/table.h"

namespace clhsm::bench {
namespace {

nlohmann::ordered_json figures_of(const PacketMeasurement& result) {
    const auto gigabits = [&](const std::vector<double>& seconds) {
        return static_cast<double>(8 * result.size * result.count) / median(seconds) / 1e9;
    };
    // As RFC 3550 has it, but with equal weights.
    double steps = 0;
    for (std::size_t i = 1; i < result.latencies.size(); i++)
        steps += std::abs(result.latencies[i] - result.latencies[i - 1]);
    std::vector<double> sorted = result.latencies;
    std::sort(sorted.begin(), sorted.end());

    nlohmann::ordered_json figures{
        {"device", result.device},
        {"per_second", rounded(static_cast<double>(result.count) / median(result.seconds), 0.1)},
        {"checked", result.checked},
        {"bytes", result.size},
        {"count", result.count},
        {"gbit_per_second", rounded(gigabits(result.seconds), 0.01)},
        {"p50_us", rounded(1e6 * median(sorted), 0.1)},
        {"p99_us", rounded(1e6 * sorted[(sorted.size() * 99 + 99) / 100 - 1], 0.1)},
        {"jitter_us", rounded(1e6 * steps / static_cast<double>(std::max<std::size_t>(sorted.size() - 1, 1)), 0.1)}};
    if (!result.copy_seconds.empty()) figures["copies_gbit_per_second"] = rounded(gigabits(result.copy_seconds), 0.01);
    if (result.rival.empty()) return figures;
    figures["rival"] = result.rival;
    figures["rival_gbit_per_second"] = rounded(gigabits(result.rival_seconds), 0.01);
    figures["times_rival"] = rounded(gigabits(result.seconds) / gigabits(result.rival_seconds), 0.01);
    return figures;
}

} // namespace

std::string packet_report(const std::string& name, const std::vector<PacketMeasurement>& results, bool json) {
    if (json) {
        const auto usual =
            std::find_if(results.begin(), results.end(), [](const PacketMeasurement& one) { return one.size == 1500; });
        nlohmann::ordered_json report{{"workload", name}};
        report.update(figures_of(usual != results.end() ? *usual : results.front()));
        for (const PacketMeasurement& result : results) report["sizes"].push_back(figures_of(result));
        return one_line(report);
    }
    std::vector<std::vector<std::string>> rows{{name + ", bytes", "Gbit/s", "p50 µs", "p99 µs", "jitter µs", "packets",
                                                "another library", "bare copies", "checked", "device"}};
    for (const PacketMeasurement& result : results) {
        const nlohmann::ordered_json figures = figures_of(result);
        rows.push_back(
            {with_commas(figures["bytes"]), figures["gbit_per_second"].dump(), figures["p50_us"].dump(),
             figures["p99_us"].dump(), figures["jitter_us"].dump(), with_commas(figures["count"]),
             result.rival.empty() ? "-" : figures["rival_gbit_per_second"].dump() + " (" + result.rival + ")",
             result.copy_seconds.empty() ? "-" : figures["copies_gbit_per_second"].dump(),
             with_commas(figures["checked"]), result.device});
    }
    return format_table(rows);
}

} // namespace clhsm::bench
