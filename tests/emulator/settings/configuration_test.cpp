#include "emulator/settings/configuration.h"

#include "tests/support/shell.h"

namespace clhsm::test {

host::EngineLimits parse_limits(std::string_view text) { return emulator::parse_configuration(text).limits; }

TEST_CASE("Every limit is read, and one that is left out keeps its default", "[text]") {
    const host::EngineLimits limits = parse_limits(
        "# A roadside unit\n[scheduler]\ncpu_threads = 2\ngpu_share = 0.25\nlatency_budget_ms = 500\n"
        "queue_items = 1_000\ndevice_timeout_ms = 250.0\nretry_after_ms = 60000");
    CHECK((limits.cpu_threads == 2 && limits.gpu_share == 0.25 && limits.latency_budget == host::Seconds(0.5)));
    CHECK((limits.queue_items == 1000 && limits.device_timeout.count() == 0.25 && limits.retry_after.count() == 60));
    CHECK((parse_limits("").gpu_share == 1 && !parse_limits("scheduler.cpu_threads = 1").latency_budget));
    CHECK(host::Settings{.tuning = {.threads = 8}, .limits = limits}.host_threads() == 2);
}

TEST_CASE("A slip in clhsm.toml is named with its line", "[text]") {
    for (const auto& [line, reason] :
         {std::pair("cpu_threads = 0", "cpu_threads takes a whole number from 1 to 1024"),
          {"cpu_threads = 1.5", "cpu_threads takes a whole"},
          {"cpu_threads = true", "cpu_threads takes a whole"},
          {"gpu_share = 30", "gpu_share takes a fraction"},
          {"gpu_share = nan", "gpu_share takes a fraction"},
          {"gpu_share = \"0.3\"", "gpu_share takes a fraction from 0.01 to 1, such as 0.3, without quotes"},
          {"\"cpu\\nthreads\" = 1", "[scheduler] has no 'cpu\\x0athreads', only cpu_threads, "},
          {"[schedule]", "'schedule' is unknown"},
          {"gpu_sharé = 1", "Error while parsing"},
          {"'gpu_sharé' = 1 # é", "[scheduler] has no 'gpu_sharé'"},
          {"a = ++'\ufebf", "Error while parsing"},
          {"gpu_share = 0,3", "Error while parsing"}})
        CHECK_HAS(thrown_by([line = line] { parse_limits(std::string("[scheduler]\r\n") + line); }),
                  std::string("line 2: ") + reason);
    CHECK_HAS(thrown_by([] { parse_limits("[\v\nscheduler]"); }), "line 1: ");
    CHECK_HAS(thrown_by([] { parse_limits("cpu_threads = 1"); }), "belongs under a line that says [scheduler]");
    CHECK_HAS(thrown_by([] { parse_limits("a" + std::string(30000, '.') + " = 1"); }), "line 1: ");
    std::string deep = "a";
    for (int level = 0; level < 30000; level++) deep += ".a";
    CHECK_HAS(thrown_by([&] { parse_limits(deep + " = 1"); }), "line 1: ");
}

TEST_CASE_METHOD(Shell, "clhsm.toml reads the same however it was saved, and a bad one stops the module",
                 "[programs]") {
    std::filesystem::create_directory(home);
    std::string wide = "\xff\xfe";
    for (const char character : std::string_view("[scheduler]\r\ncpu_threads = 3\r\n")) wide += {character, '\0'};
    for (const std::string& saved : {std::string("\xef\xbb\xbf[scheduler]\rcpu_threads\u00a0= 3"), wide}) {
        write_file(home / "clhsm.toml", saved);
        CHECK(emulator::read_configuration(home).limits.cpu_threads == 3);
    }
    write_file(home / "clhsm.toml", std::string(65537, '#'));
    CHECK_HAS(thrown_by([&] { emulator::read_configuration(home); }), "clhsm.toml': it is longer than 65,536 bytes");
    write_file(home / "clhsm.toml", "[scheduler]\ngpu_share = 2\n");
    CHECK_HAS(run("clhsm-bench suci-a").err, "clhsm.toml': line 2: gpu_share takes");
}

} // namespace clhsm::test
