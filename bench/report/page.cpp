#include "bench/report/page.h"

#include "bench/report/charts.h"
#include "bench/report/results.h"
#include "support/text.h"

namespace clhsm::bench {
namespace {

using Cells = std::vector<std::string>;

constexpr const char* head = R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>clhsm: measured rates</title>
<style>
body { font: 15px/1.5 sans-serif; color: #111827; background: #fff; max-width: 800px; margin: 2em auto; padding: 0 1em }
h2 { margin-top: 2em; border-bottom: 1px solid #d1d5db }
svg { margin: 1em 0 }
div { overflow-x: auto }
table { border-collapse: collapse; margin: 1em 0; font-size: 14px }
th, td { text-align: left; padding: 3px 16px 3px 0; border-bottom: 1px solid #e5e7eb; vertical-align: top }
.published { color: #6b7280; font-style: italic }
</style>
<h1>clhsm: measured rates</h1>
)";

std::string row_of(const Cells& cells, const std::string& tag = "td", bool is_published = false) {
    std::string row = is_published ? "<tr class=\"published\">" : "<tr>";
    for (const std::string& cell : cells) row.append("<" + tag + ">").append(escaped(cell));
    return row + "\n";
}

std::string table_of(const Cells& heads, const std::string& rows) {
    return rows.empty() ? "" : "<div><table>" + row_of(heads, "th") + rows + "</table></div>\n";
}

std::string paragraph(const std::string& text) { return "<p>" + escaped(text) + "\n"; }

std::string duration_of(double seconds) { return seconds < 1 ? brief(1000 * seconds) + " ms" : brief(seconds) + " s"; }

// Nothing where the sweep had given that back end up.
std::optional<double> rate_at(const Json& size, const std::string& device) {
    if (device == "auto") return size.at("per_second").get<double>();
    const Json& forced = size.at("forced_per_second");
    return forced.contains(device) ? std::optional(forced[device].get<double>()) : std::nullopt;
}

// From there on no back end on the CPU is faster.
std::string crossover_of(const std::vector<Json>& sizes) {
    if (!rate_at(sizes.front(), "gpu")) return "There is no GPU in this run.";
    std::optional<double> from;
    for (const Json& size : sizes) {
        double host = 0;
        for (const char* device : {"openssl", "native", "cpu"})
            host = std::max(host, rate_at(size, device).value_or(0));
        from = rate_at(size, "gpu").value_or(0) > host ? std::optional(from.value_or(size.at("count"))) : std::nullopt;
    }
    return from ? "The GPU overtakes the CPU at " + with_commas(*from) + " items."
                : "The GPU does not overtake the CPU at these sizes.";
}

class Page {
public:
    explicit Page(const Json& report) : report_(report) {}

    std::map<std::string, std::string> write() {
        html_ += paragraph(report_.value("program", "") + ", on " + report_.value("machine", "") + ", " +
                           report_.value("date", "") + ".");
        html_ += paragraph(
            "Every figure in black or in colour was measured in this run: through PKCS#11, from host memory to "
            "host memory, on distinct items, with every result checked.");
        html_ +=
            "<p class=\"published\">What is grey, hollow or dashed was published by others, for their own hardware. "
            "A Luna is a certified, tamper-resistant appliance, which clhsm is not.\n";
        if (is_incomplete(report_))
            html_ += "<p><strong>A measurement failed, so this report is incomplete.</strong>\n";
        summarise();
        for (const Json& result : results("batches")) {
            const std::string name = result.at("workload");
            if (results("sizes", name).empty()) continue;
            html_ += "<h2>" + escaped(name) + "</h2>\n";
            compare(name, result);
            show_sizes(name);
        }
        show_threads();
        show_packets();
        show_method();
        files_["report.html"] = head + html_ + "</html>\n";
        return files_;
    }

private:
    std::vector<Json> results(std::string_view part, const std::string& workload = "") const {
        return results_of(report_, part, workload);
    }

    void add_chart(const std::string& name, const std::string& svg) { html_ += files_[name + ".svg"] = svg; }

    void summarise() {
        std::string rows;
        bool has_energy = false;
        for (const Json& result : results("batches")) {
            const bool has_openssl = result.contains("openssl_per_second");
            has_energy = has_energy || result.contains("per_joule");
            rows +=
                row_of({result.at("workload"), brief(result.at("per_second")), figure_of(result, "openssl_per_second"),
                        has_openssl ? figure_of(result, "times_openssl") + "×" : "",
                        result.contains("per_joule")
                            ? figure_of(result, "per_joule") + " (" + result.value("energy_of", "") + ")"
                            : "",
                        result.at("device")});
        }
        if (rows.empty()) return;
        for (const Json& figure : report_.at("published").at("rates")) {
            if (!has_energy || !figure.contains("least_watts")) continue;
            rows += row_of({figure.at("workload"), brief(figure.at("per_second")), "", "",
                            brief(figure.value("per_second", 0.0) / figure.value("least_watts", 1.0)) + " (all of it)",
                            name_of_published(figure) + ", as published"},
                           "td", true);
        }
        html_ += "<h2>In batches</h2>\n" + table_of({"workload", "a second", "OpenSSL, all cores", "ratio",
                                                     has_energy ? "a joule" : "", "device"},
                                                    rows);
        if (!has_energy) html_ += paragraph("This machine's power could not be read.");
    }

    void compare(const std::string& name, const Json& batches) {
        std::vector<Dot> dots{{"clhsm, in batches", batches.at("per_second"), false, true}};
        std::map<std::string, Json> best;
        for (const Json& result : results("threads", name)) {
            Json& kept = best.try_emplace(result.at("module"), result).first->second;
            if (result.at("per_second") > kept.at("per_second")) kept = result;
        }
        for (const auto& [module, result] : best)
            dots.push_back(
                {module + ", single calls, best threads", result.at("per_second"), false, module == "clhsm"});
        for (const auto& [field, rival] : {std::pair("openssl_per_second", "OpenSSL, all cores"),
                                           {"libsodium_per_second", "libsodium, all cores, without AES"},
                                           {"crypto_mb_per_second", "crypto_mb, all cores, the curve alone"}}) {
            if (batches.contains(field)) dots.push_back({rival, batches[field]});
        }
        for (const Json& figure : published_for(name))
            dots.push_back({name_of_published(figure), figure.at("per_second"), true});
        std::stable_sort(dots.begin(), dots.end(),
                         [](const Dot& one, const Dot& other) { return one.value > other.value; });
        add_chart(name + "-compared", dot_chart(name + ": items a second", dots));
    }

    void show_sizes(const std::string& name) {
        const std::vector<Json> sizes = results("sizes", name);
        const Json& others = report_.at("published").at("batches");
        std::vector<Series> times;
        for (const char* device : {"auto", "gpu", "native", "openssl", "cpu"}) {
            Series series{device, {}};
            for (const Json& size : sizes) {
                const double count = size.at("count");
                if (const auto rate = rate_at(size, device)) series.points.emplace_back(count, 1000 * count / *rate);
            }
            if (!series.points.empty()) times.push_back(series);
        }
        for (const auto& [device, milliseconds] : others.at("milliseconds").items()) {
            if (others.at("workload") != name) break;
            Series& series = times.emplace_back(Series{device + ", X25519 alone", {}, true});
            for (std::size_t i = 0; i < milliseconds.size(); i++)
                series.points.emplace_back(others.at("counts").at(i), milliseconds[i]);
        }
        std::vector<Series> rates = times;
        for (Series& series : rates) {
            for (auto& [count, figure] : series.points) figure = 1000 * count / figure;
        }
        add_chart(name + "-throughput", line_chart(name + ": items a second", "items in a batch", rates));
        add_chart(name + "-latency", line_chart(name + ": milliseconds for a batch", "items in a batch", times));

        const double largest = sizes.back().at("count");
        html_ += paragraph(crossover_of(sizes) +
                           (name == "ecdsa-verify" ? " A million signatures take " : " A million devices take ") +
                           duration_of(1e6 / sizes.back().value("per_second", 0.0)) + ", at the rate of " +
                           with_commas(largest) + " in a batch. A line ends where its back end is far behind.");
        Cells heads{"items in a batch"};
        for (const double count : others.at("counts")) heads.push_back(with_commas(count));
        std::string rows;
        for (const Series& series : times) {
            Cells cells(heads.size());
            cells.front() = series.name + (series.is_published ? ", as published" : "");
            for (const auto& [count, milliseconds] : series.points) {
                const auto column =
                    static_cast<std::size_t>(std::find(heads.begin(), heads.end(), with_commas(count)) - heads.begin());
                if (column < cells.size()) cells[column] = duration_of(milliseconds / 1000);
            }
            if (!cells.at(1).empty()) rows += row_of(cells, "td", series.is_published);
        }
        html_ += table_of(heads, rows);
    }

    void show_threads() {
        std::map<std::string, std::vector<Series>> charts;
        for (const Json& result : results("threads")) {
            std::vector<Series>& all = charts[result.at("workload")];
            if (all.empty() || all.back().name != result.value("module", "")) all.push_back({result.at("module"), {}});
            all.back().points.emplace_back(result.at("threads"), result.at("per_second"));
        }
        if (charts.empty()) return;
        html_ += "<h2>In plain single calls</h2>\n";
        for (const auto& [name, all] : charts)
            add_chart(name + "-threads", line_chart(name + ": single calls a second", "threads", all));

        std::string rows;
        for (const Json& result : results("calls"))
            rows += row_of({result.at("workload"), result.at("module"), brief(result.at("per_second"))});
        html_ += table_of({"on one thread", "module", "calls a second"}, rows);
    }

    void show_packets() {
        Cells heads{"Gbit/s, for bytes"};
        std::string rows;
        for (const Json& result : results("packets")) {
            Cells cells{result.at("workload")};
            for (const Json& size : result.at("sizes")) {
                if (rows.empty()) heads.push_back(with_commas(size.at("bytes")));
                cells.push_back(brief(size.at("gbit_per_second")));
            }
            rows += row_of(cells);
            for (const Json& figure : published_for(result.at("workload"))) {
                rows += "<tr class=\"published\"><td><td colspan=\"4\">" +
                        escaped(brief(figure.at("gbit_per_second")) + " as published: " + name_of_published(figure)) +
                        "\n";
            }
        }
        if (!rows.empty()) html_ += "<h2>Packets</h2>\n" + table_of(heads, rows);
    }

    void show_method() {
        std::string failures;
        std::string commands;
        for (const Json& run : report_.at("runs")) {
            if (run.contains("error")) failures += row_of({run.at("command"), run.at("error")});
            commands += row_of({run.at("command")});
        }
        if (!failures.empty())
            html_ += "<h2>What could not be measured</h2>\n" + table_of({"command", "reason"}, failures);
        std::string sources;
        for (const Json& figure : report_.at("published").at("rates"))
            sources += row_of({figure.at("workload"), name_of_published(figure),
                               report_.at("published").at("sources").at(figure.value("source", ""))},
                              "td", true);
        html_ += "<h2>Sources of the published figures</h2>\n" + table_of({"workload", "device", "source"}, sources);
        html_ += "<details><summary>The commands that were run</summary>" + table_of({}, commands) + "</details>\n";
    }

    const Json& report_;
    std::string html_;
    std::map<std::string, std::string> files_;
};

} // namespace

std::map<std::string, std::string> comparison_files(const Json& report) { return Page(report).write(); }

} // namespace clhsm::bench
