#include "bench/report/figures.h"

#include "bench/report/charts.h"
#include "bench/report/results.h"
#include "support/text.h"

#include <map>
#include <set>

namespace clhsm::bench {
namespace {

using Cells = std::vector<std::string>;

// A driver chooses its device's name, so that must not be read as markup.
std::string as_text(std::string_view text) {
    std::string plain;
    for (const char letter : printable(text)) {
        if (std::string_view("\\`*_[]<>|&").find(letter) != std::string_view::npos) plain.push_back('\\');
        plain.push_back(letter);
    }
    return plain;
}

std::string row_of(const Cells& cells) {
    std::string row;
    for (const std::string& cell : cells) row.append("| ").append(as_text(cell)).append(cell.empty() ? "" : " ");
    return row + "|\n";
}

std::string section(const std::string& title, const Cells& heads, const std::string& rows) {
    return rows.empty() ? "" : "\n## " + title + "\n\n" + row_of(heads) + row_of(Cells(heads.size(), "---")) + rows;
}

std::vector<Json> own_results(const Json& report, std::string_view part) {
    std::vector<Json> found = results_of(report, part);
    std::erase_if(found, [](const Json& result) { return result.at("module") != "clhsm"; });
    return found;
}

std::string peers(const Json& report) {
    std::string rows;
    for (const Json& result : own_results(report, "batches")) {
        if (result.contains("crypto_mb_per_second"))
            rows += row_of(
                {result.at("workload"), figure_of(result, "per_second"), figure_of(result, "crypto_mb_per_second")});
    }
    return section("Beside Intel's crypto_mb",
                   {"workload", "items a second", "crypto_mb on all cores, the curve alone"}, rows);
}

std::string single_calls(const Json& report) {
    std::string rows;
    for (const Json& result : own_results(report, "threads")) {
        if (!result.contains("p50_ms") || !result.contains("times_openssl")) continue;
        rows += row_of({result.at("workload"), with_commas(result.at("threads")), figure_of(result, "times_openssl"),
                        figure_of(result, "p50_ms"), figure_of(result, "p99_ms")});
    }
    return section("Single calls beside OpenSSL", {"workload", "threads", "ratio", "median ms", "99th percentile ms"},
                   rows);
}

std::string batches(const Json& report) {
    std::string rows;
    for (const Json& result : own_results(report, "batches")) {
        rows +=
            row_of({result.at("workload"), with_commas(result.at("count")), figure_of(result, "per_second"),
                    figure_of(result, "openssl_per_second"), figure_of(result, "times_openssl"), result.at("device")});
    }
    return section("Large batches",
                   {"workload", "items in a batch", "items a second", "OpenSSL on all cores", "ratio", "device"}, rows);
}

// One figure for each workload and each value of a setting, such as the number of threads.
class Grid {
public:
    void put(const std::string& workload, double setting, double figure) {
        settings_.insert(setting);
        if (rows_.empty() || rows_.back().first != workload) rows_.emplace_back(workload, Row());
        rows_.back().second[setting] = figure;
    }

    std::string text(const std::string& title) const {
        Cells heads{"workload"};
        for (const double setting : settings_) heads.push_back(with_commas(setting));
        std::string rows;
        for (const auto& [workload, figures] : rows_) {
            Cells cells{workload};
            for (const double setting : settings_)
                cells.push_back(figures.contains(setting) ? brief(figures.at(setting)) : "");
            rows += row_of(cells);
        }
        return section(title, heads, rows);
    }

private:
    using Row = std::map<double, double>;

    std::set<double> settings_;
    std::vector<std::pair<std::string, Row>> rows_;
};

} // namespace

std::string figures_page(const Json& report) {
    Grid sizes;
    Grid threads;
    Grid packets;
    const std::set<double> shown_sizes{1, 16, 128, 1024, 16384, 131072};
    for (const Json& result : own_results(report, "sizes")) {
        if (shown_sizes.contains(result.at("count").get<double>()))
            sizes.put(result.at("workload"), result.at("count"), result.at("per_second"));
    }
    for (const char* part : {"threads", "calls"}) {
        for (const Json& result : own_results(report, part))
            threads.put(result.at("workload"), result.at("threads"), result.at("per_second"));
    }
    for (const Json& result : own_results(report, "packets")) {
        for (const Json& size : result.at("sizes"))
            packets.put(result.at("workload"), size.at("bytes"), size.at("gbit_per_second"));
    }
    return "# Measured figures\n\n`clhsm-bench report` wrote this page on " + as_text(report.value("date", "")) +
           ", with " + as_text(report.value("program", "")) + ".\nIt ran on " + as_text(report.value("machine", "")) +
           ".\n" + (is_incomplete(report) ? "**A measurement failed, so this page is incomplete.**\n" : "") +
           batches(report) + peers(report) + sizes.text("Items a second, by the size of the batch") +
           threads.text("Single calls a second, by the number of threads") + single_calls(report) +
           packets.text("Gbit/s, by the bytes in a packet");
}

} // namespace clhsm::bench
