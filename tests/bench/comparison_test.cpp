// `clhsm-bench report`, and the soak.
#include "bench/peers/sodium.h"
#include "bench/report/charts.h"
#include "bench/report/figures.h"
#include "bench/report/page.h"
#include "tests/support/shell.h"

namespace clhsm::test {

TEST_CASE("The page says where a GPU overtakes, and keeps text as text and published figures apart", "[text]") {
    bench::Json report = bench::Json::parse(R"({"machine": "<script>", "runs": [
        {"part": "batches", "module": "clhsm", "command": "a", "results": [
            {"workload": "suci-a", "device": "gpu: A&B", "count": 1024, "per_second": 4e7, "per_joule": 8e4, "energy_of": "GPU"}]},
        {"part": "threads", "module": "<b>", "command": "b", "error": "<i>", "results": [
            {"workload": "suci-a", "threads": 1, "per_second": 900}]},
        {"part": "sizes", "module": "clhsm", "command": "c", "results": [
            {"workload": "suci-a", "count": 1, "per_second": 9, "forced_per_second": {"native": 8, "gpu": 9}},
            {"workload": "suci-a", "count": 2, "per_second": 9, "forced_per_second": {"native": 9, "gpu": 5}},
            {"workload": "suci-a", "count": 1024, "per_second": 1e6, "forced_per_second": {"native": 9, "gpu": 1e6}},
            {"workload": "suci-a", "count": 1048576, "per_second": 4e7, "forced_per_second": {"gpu": 4e7}}]}]})");
    report["published"] = bench::published();
    const auto files = bench::comparison_files(report);
    const std::string& page = files.at("report.html");
    for (const char* part : {"overtakes the CPU at 1,024 items", "A million devices take 25 ms", "80,000 (GPU)",
                             "A&amp;B", "<td>auto<td>1.02 ms<td><td><td><td>26.2 ms\n", "&lt;script&gt;",
                             "<tr class=\"published\"><td>TITAN Xp, X25519 alone, as published<td>10.8 ms"})
        CHECK_HAS(page, part);
    for (const char* part : {"<script", "<b>", "<i>", "nan", "inf", "src=", "href="})
        CHECK(page.find(part) == std::string::npos);
    const std::string figures = bench::figures_page(report);
    for (const char* part : {"It ran on \\<script\\>.", "| suci-a | 1,024 | 40 M | | | gpu: A\\&B |\n",
                             "| workload | 1 | 1,024 |\n| --- | --- | --- |\n| suci-a | 9 | 1 M |\n"})
        CHECK_HAS(figures, part);
    CHECK(figures.find("900") == std::string::npos); // the other module's
    const std::string& chart = files.at("suci-a-compared.svg");
    CHECK(
        (chart.find("40 M") < chart.find("not measured here") && chart.find("not measured here") < chart.find("Luna")));

    for (const auto& [number, text] :
         {std::pair(999600.0, "1 M"), {999.6, "1,000"}, {128884, "129,000"}, {0.03125, "0.0312"}})
        CHECK(bench::brief(number) == text);
}

TEST_CASE_METHOD(Shell, "A report measures all its parts, and overwrites nothing", "[programs]") {
    const std::string command = "clhsm-bench report suci-a --count 2 --runs 1 --threads 1";
    CHECK(output_of("OCL_ICD_VENDORS=/nonexistent " + command) == "report/report.html\n");
    const bench::Json runs = bench::Json::parse(read_file(directory.path() / "report/report.json")).at("runs");
    REQUIRE(runs.size() == 3);
    CHECK(runs[0]["results"][0].contains("libsodium_per_second") == reference::has_sodium());
    CHECK((runs[1]["results"].size() == 2 && runs[2]["results"][0]["checked"] == 16));
    CHECK_HAS(read_file(directory.path() / "report/report.html"), "There is no GPU in this run");
    CHECK_HAS(read_file(directory.path() / "report/figures.md"), "## Single calls a second");
    CHECK_HAS(run(command).err, "is not empty, and is left as it is");
}

TEST_CASE_METHOD(Shell, "A report whose measurement fails stops, says so, and keeps what it has", "[programs]") {
    const auto result = run("OCL_ICD_VENDORS=/nonexistent CLHSM_DEVICE=gpu clhsm-bench report suci-a suci-b --count 2");
    CHECK(result.status == 2);
    CHECK_HAS(result.err, "the report is cut short: ");
    const bench::Json runs = bench::Json::parse(read_file(directory.path() / "report/report.json")).at("runs");
    CHECK((runs.size() == 1 && runs[0].contains("error")));
    CHECK_HAS(read_file(directory.path() / "report/report.html"), "this report is incomplete");
}

TEST_CASE_METHOD(Shell, "A soak checks as many items as it is told", "[programs]") {
    CHECK_HAS(output_of("CLHSM_DEVICE=openssl clhsm-bench suci-a --soak 1500 --count 600 --json"),
              R"("checked":1500,)");
}

} // namespace clhsm::test
