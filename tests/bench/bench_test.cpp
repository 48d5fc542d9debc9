#include "bench/workloads/packets.h"
#include "tests/support/shell.h"

namespace clhsm::test {
namespace {

// The real workload, but it asks the module for one item too few.
class Shortchanged final : public bench::Workload {
public:
    explicit Shortchanged(std::unique_ptr<Workload> real) : real_(std::move(real)) {}

    CLHSM_BATCH batch() override {
        CLHSM_BATCH batch = real_->batch();
        columns_.assign(batch.pColumns, batch.pColumns + batch.ulColumnCount);
        if (columns_.front().ulDataLen > 0) columns_.front().ulDataLen--;
        batch.pColumns = columns_.data();
        return batch;
    }
    void generate(std::size_t count) override { real_->generate(count); }
    void poison() override { real_->poison(); }
    bool is_right(std::size_t item) const override { return real_->is_right(item); }
    bench::ItemCheck through_single_calls(CK_SESSION_HANDLE handle) override {
        return real_->through_single_calls(handle);
    }
    bench::ItemCheck through_openssl() const override { return real_->through_openssl(); }

private:
    std::unique_ptr<Workload> real_;
    std::vector<CLHSM_COLUMN> columns_;
};

template <std::size_t index>
std::unique_ptr<bench::Workload> shortchanged(const client::TokenSession& session,
                                              const bench::WorkloadOptions& options) {
    return std::make_unique<Shortchanged>(bench::all_workloads()[index].make(session, options));
}

} // namespace

TEST_CASE_METHOD(Shell, "The benchmark checks every item of every run, and leaves the user's home alone",
                 "[programs]") {
    // Each of the workloads gives a line with that part.
    const auto check_all = [&](const std::string& command, const std::string& workloads, const std::string& part) {
        const std::string lines = output_of(command + " --json " + workloads);
        std::string_view rest = lines;
        for (std::string_view names = workloads; !names.empty();) {
            const std::string line(take_until(rest, '\n'));
            const std::string name(take_until(names, ' '));
            CHECK_HAS(line, R"({"workload":")" + name + '"');
            CHECK_HAS(line, part);
        }
        return lines;
    };
    const std::string batched = "suci-a suci-b ecdsa-verify milenage";
    CHECK_HAS(check_all("CLHSM_DEVICE=openssl clhsm-bench --count 600 --runs 2 --openssl --module \"$MODULE\"", batched,
                        R"("checked":1200,)"),
              R"("device":"openssl: )");
    check_all("clhsm-bench --single --count 600 --runs 1", batched, R"("checked":600,"calls":"single")");
    CHECK_HAS(output_of("clhsm-bench suci-a --count 8 --runs 1 --pinned"), "1,660 (Luna 5G)");
    check_all("clhsm-bench --stored --count-cost --count 8 --runs 4", "suci-a", "count_cost_percent");
    std::string general;
    for (const bench::WorkloadKind& kind : bench::general_workloads()) append_item(general, " ", kind.name);
    check_all("clhsm-bench --count 9 --threads 4 --runs 2", general, R"("checked":18,"calls":"single")");
    // So many are checked on all cores.
    check_all("clhsm-bench --count 4096 --runs 1", "ecdh ecdsa-sign", R"("checked":4096)");
    const std::string lattices =
        "mlkem512-decaps suci-xwing mldsa44-sign mldsa44-verify falcon512-verify slhdsa128s-verify";
    check_all("CLHSM_DEVICE=native clhsm-bench --count 33 --runs 1", lattices, R"("checked":33,)");
    check_all("clhsm-bench --single --count 3 --runs 1", lattices, R"("checked":3,)");
    CHECK_HAS(run("clhsm-bench suci-xwing --count 1 --openssl").err, "this OpenSSL cannot do suci-xwing");
    const std::string ceiling = output_of("CLHSM_DEVICE=cpu clhsm-bench ceiling --runs 1 --json");
    CHECK_HAS(ceiling, R"({"workload":"ceiling","device":"cpu: )");
    CHECK_HAS(ceiling, "register_words_per_second");
    CHECK_HAS(run("CLHSM_DEVICE=native clhsm-bench ceiling").err, "ceiling needs an OpenCL device");
    CHECK_HAS(output_of("clhsm-bench objects --count 20 --runs 1"), "objects: open_ms ");
    CHECK_HAS(output_of("clhsm-bench suci-a --rate 20000 --batch 7 --count 600 --runs 2 --json"),
              R"("checked":1190,"calls":"stream")");
    CHECK(output_of("clhsm-bench suci-b milenage --sweep --against openssl --count 8 --runs 1 --json | grep -c "
                    "times_best_forced") == "8\n");
    CHECK(run("clhsm-bench suci-c").status == 2);
    CHECK_HAS(run("clhsm-bench suci-a --module /nonexistent.so").err, "cannot load the module");
    CHECK(!std::filesystem::exists(home));
}

TEST_CASE_METHOD(LoggedIn, "The benchmark gives no figure if one result is wrong", "[module]") {
    for (const auto make : {shortchanged<0>, shortchanged<2>, shortchanged<3>})
        CHECK_HAS(thrown_by([&] {
                      bench::measure(session, {"short", make, true}, {{.count = 9}, 1});
                  }),
                  "wrong result for item 8");
    CHECK_HAS(thrown_by([&] {
                  bench::measure(session, {"short", shortchanged<0>, true},
                                 {.workload = {.count = 9}, .rate = 1000, .batch_size = 3});
              }),
              "wrong result for item 8");
}

TEST_CASE_METHOD(Shell, "The packet workloads check every packet, the other libraries' too", "[programs]") {
    const std::string small = " --count 20 --keys 7 --runs 2 --json";
    const std::string reports = output_of("clhsm-bench nea1 nea2 nea3 kuznyechik simon nia5 pdcp2 --rival" + small);
    CHECK(std::count(reports.begin(), reports.end(), '\n') == 7);
    for (const char* part :
         {R"("checked":40,"bytes":1500,"count":20,"gbit_per_second":)", R"("bytes":8192)", "jitter_us", "times_rival"})
        CHECK_HAS(reports, part);
    CHECK_HAS(output_of("clhsm-bench pdcp1 --single --bytes 100" + small), R"("checked":40,"bytes":100)");
    CHECK_HAS(output_of("CLHSM_DEVICE=cpu clhsm-bench nea2 --resident --bytes 100" + small), "kernels alone");
    CHECK_HAS(output_of("CLHSM_DEVICE=cpu clhsm-bench nea2 --copies --bytes 100" + small), "copies_gbit_per_second");
}

TEST_CASE_METHOD(LoggedIn, "The packet workloads notice one wrong bit", "[programs]") {
    const bench::PacketKind& kind = bench::all_packet_kinds().front();
    const bench::Traffic traffic(session, kind, bench::Bearers(session, kind, 2), 3, 10, false);
    for (std::size_t item = 0; item < 3; item++) traffic.results.set(item, traffic.expected.at(item));
    traffic.results.at(2).back() ^= 1;
    CHECK(thrown_by([&] { traffic.check("it", false); }) == "it gave a wrong result for item 2");
}

} // namespace clhsm::test
