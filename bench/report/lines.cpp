#include "bench/report/lines.h"

#include "bench/report/json_line.h"
#include "bench/report/published.h"
#include "support/table.h"

namespace clhsm::bench {
namespace {

double ratio_to_openssl(const Measurement& result) {
    return rounded(median(result.rates) / median(result.openssl_rates), 0.01);
}

std::string lunas_figure(const std::string& workload) {
    for (const Json& figure : published_for(workload)) {
        if (figure.value("device", "").starts_with("Luna"))
            return with_commas(figure.at("per_second")) + " (" + name_of_published(figure) + ")";
    }
    return "-";
}

} // namespace

std::string json_report(const WorkloadKind& kind, const Plan& plan, const Measurement& result) {
    nlohmann::ordered_json report{{"workload", kind.name},
                                  {"device", result.device},
                                  {"per_second", rounded(median(result.rates), 0.1)},
                                  {"checked", result.checked},
                                  {"calls", result.is_single ? "single"
                                            : plan.rate != 0 ? "stream"
                                                             : "batch"},
                                  {"count", result.count},
                                  {"runs", result.rates.size()},
                                  {"slowest_per_second", rounded(result.rates.front(), 0.1)},
                                  {"fastest_per_second", rounded(result.rates.back(), 0.1)}};
    if (!result.setting.empty()) report["setting"] = result.setting;
    if (!result.energy_of.empty()) report["energy_of"] = result.energy_of;
    if (result.is_single) report["threads"] = plan.threads;
    for (const auto& [name, figure] : result.more) report[name] = rounded(figure, 0.001);
    if (result.added_mib) report["added_mib"] = rounded(*result.added_mib, 0.1);
    if (!result.openssl_rates.empty()) {
        report["openssl_per_second"] = rounded(median(result.openssl_rates), 0.1);
        report["times_openssl"] = ratio_to_openssl(result);
    }
    return one_line(report);
}

std::string table_report(const std::vector<std::pair<const WorkloadKind*, Measurement>>& results) {
    std::vector<std::vector<std::string>> rows{
        {"workload", "per second", "OpenSSL here", "Luna, as published", "checked", "device"}};
    for (const auto& [kind, result] : results) {
        rows.push_back({kind->name, with_commas(median(result.rates)),
                        result.openssl_rates.empty() ? "-" : with_commas(median(result.openssl_rates)),
                        lunas_figure(kind->name), with_commas(static_cast<double>(result.checked)), result.device});
    }
    std::string text = format_table(rows);
    for (const auto& [kind, result] : results) {
        for (const auto& [name, figure] : result.more)
            text.append(kind->name)
                .append(": ")
                .append(name)
                .append(" ")
                .append(nlohmann::json(rounded(figure, 0.001)).dump())
                .append("\n");
    }
    return text;
}

std::string road_report(const std::vector<Measurement>& results) {
    std::vector<std::vector<std::string>> rows{{"v2x", "per second", "CPU", "GPU", "device"}};
    for (const Measurement& result : results) {
        const auto percent = [&](std::string_view wanted) -> std::string {
            for (const auto& [name, figure] : result.more) {
                if (name == wanted) return with_commas(figure) + "%";
            }
            return "-";
        };
        rows.push_back({result.setting == "native" ? "CPU alone"
                        : result.setting == "gpu"  ? "GPU alone"
                                                   : "hybrid",
                        with_commas(median(result.rates)), percent("cpu_percent"), percent("gpu_percent"),
                        result.device});
    }
    std::string text = format_table(rows) + "Published for bare signatures, and not measured here:\n";
    for (const Json& figure : published_for("ecdsa-verify")) {
        if (figure.at("source") == "lee")
            text += "  " + with_commas(figure.at("per_second")) + " a second: " + name_of_published(figure) + "\n";
    }
    return text + "  by " + published().at("sources").value("lee", "") + "\n";
}

std::string sweep_report(const WorkloadKind& kind, const std::vector<SweepRow>& rows, bool json) {
    std::vector<std::vector<std::string>> table{{kind.name}};
    for (const auto& entry : rows.front().per_second) table.front().push_back(entry.first);
    table.front().insert(table.front().end(), {"auto / best", "auto uses"});
    std::string lines;
    for (const SweepRow& row : rows) {
        nlohmann::ordered_json line{{"workload", kind.name},
                                    {"device", row.auto_device},
                                    {"per_second", rounded(row.per_second.at("auto"), 0.1)},
                                    {"checked", row.checked},
                                    {"count", row.count},
                                    {"times_best_forced", rounded(row.auto_over_best(), 0.01)}};
        std::vector<std::string>& cells = table.emplace_back(1, with_commas(static_cast<double>(row.count)));
        for (const auto& entry : rows.front().per_second) {
            const auto found = row.per_second.find(entry.first);
            cells.push_back(found != row.per_second.end() ? with_commas(found->second) : "-");
            if (found != row.per_second.end() && entry.first != "auto")
                line["forced_per_second"][entry.first] = rounded(found->second, 0.1);
        }
        cells.insert(cells.end(), {with_commas(100 * row.auto_over_best()) + "%", row.auto_device});
        lines += one_line(line);
    }
    return json ? lines : format_table(table);
}

} // namespace clhsm::bench
