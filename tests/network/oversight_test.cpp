// What a group tells its operator: counts, its history and its status.
#include "tests/cli/commands/key_counts.h"
#include "tests/network/group.h"

namespace clhsm::test {
namespace {

double uses(const std::string& address, unsigned id, const std::string& result) {
    return metric(address, "clhsm_key_uses_total{hn_id=\"" + std::to_string(id) + '"', "result=\"" + result + '"');
}

std::size_t occurrences(std::string_view text, std::string_view part) {
    std::size_t count = 0;
    for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos; at++) count++;
    return count;
}

} // namespace

TEST_CASE_METHOD(Group, "Every member shows the whole group's counts, also after one is lost", "[operator]") {
    const std::string sucis = times(100, good_suci(1)) + times(20, forged_suci(1)) + times(3, good_suci(77));
    put("sucis", sucis);
    for (const Daemon& member : members) through(member.address, "suci decrypt sucis");
    through(servers, "suci decrypt --uri 'pkcs11:?x-route=ecies' sucis");
    const auto all_show = [&](std::size_t from, double rounds) {
        return eventually([&] {
            return std::all_of(metrics.begin() + static_cast<long>(from), metrics.end(), [&](const std::string& one) {
                return uses(one, 1, "good") == rounds * 100 && uses(one, 1, "wrong_mac") == rounds * 20 &&
                       uses(one, 77, "unknown_id") == rounds * 3;
            });
        });
    };
    REQUIRE(all_show(0, 4));
    CHECK(metric(metrics[2], "clhsm_key_last_use_timestamp_seconds", "result=\"good\"") > 1.7e9);
    CHECK(counts_in(through(servers, "key list --json")) == "1:400,80,0,0 2:0,0,0,0");
    CHECK(counts_in(on("c", "key list --json")) == "1:400,80,0,0 2:0,0,0,0");

    members[0].kill();
    through(members[1].address, "suci decrypt sucis");
    CHECK(all_show(1, 5));
    members[0].start();
    CHECK(all_show(0, 5));
}

TEST_CASE_METHOD(Pair, "Single calls from many threads are all counted, and a suspension reaches them", "[group]") {
    const Client client(servers);
    const CK_OBJECT_HANDLE key = client.key(1);
    const Template for_session = Template().flag(CKA_TOKEN, false);
    CK_OBJECT_HANDLE copy = CK_INVALID_HANDLE;
    REQUIRE(client.module->C_CopyObject(client.session.handle(), key, for_session.attributes().data(), 1, &copy) ==
            CKR_OK);
    std::atomic<int> good{0};
    {
        std::vector<std::jthread> threads;
        for (int thread = 0; thread < 16; thread++) {
            threads.emplace_back([&] {
                const client::TokenSession own(client.module, 0);
                for (int call = 0; call < 25; call++)
                    good += Client::decrypt(own, call == 0 ? copy : key) == Client::msin ? 1 : 0;
            });
        }
    }
    CHECK(good == 400);
    CHECK(eventually([&] { return uses(metrics[0], 1, "good") == 400 && uses(metrics[1], 1, "good") == 400; }));

    const auto all_give = [&](const std::string& answer) {
        return eventually([&] {
            return std::ranges::all_of(std::array{key, key, key, key, copy}, [&](CK_OBJECT_HANDLE one) {
                return Client::decrypt(client.session, one) == answer;
            });
        });
    };
    on("home", "key suspend --hn-id 1");
    CHECK(comes_to_show("b", "key list", "suspended"));
    CHECK_HAS(through(members[1].address, "suci decrypt <<END\n" + good_suci(1) + "END\n"), "suspended");
    CHECK(eventually([&] { return Client::decrypt(client.session, copy) == "CKR_KEY_FUNCTION_NOT_PERMITTED"; }));
    on("home", "key resume --hn-id 1");
    CHECK(all_give(Client::msin));
}

TEST_CASE_METHOD(Group, "The history outlasts the primary, and pruning it parts no member", "[operator]") {
    through(servers, "key generate --hn-id 7 --profile A");
    through(members[2].address, "key list", "CLHSM_PIN=wrong-pin");
    for (const char* name : {"home", "b", "c"}) {
        CHECK(comes_to_show(name, "audit show", "home-network key 7"));
        CHECK(comes_to_show(name, "audit show", "login-failed"));
    }
    members[0].kill();
    CHECK_HAS(on("b", "member promote"), "now the primary");
    CHECK_HAS(on("b", "key generate --hn-id 8 --profile A"), "\n");
    const std::string history = on("b", "audit show");
    CHECK(occurrences(history, "key-generated") == 4);
    CHECK(occurrences(history, "certificate-issued") == 4);
    CHECK(occurrences(history, "partition-created") == 1);
    CHECK_HAS(history, "client:udm");
    CHECK_HAS(history, "member-promoted");
    CHECK_HAS(on("b", "audit verify"), "is whole");

    // The old primary is away while the entries that it shares with the others go.
    REQUIRE(comes_to_show("b", "audit show", "partition-joined"));
    CHECK_HAS(on("b", "audit archive first --prune --role so"), "Pruned");
    CHECK_HAS(on("c", "audit archive other --prune --role so"), "primary");
    on("b", "key delete --hn-id 7 --yes");
    members[0].start();
    REQUIRE(comes_into_step());
    for (const char* name : {"home", "b", "c"}) {
        INFO(name);
        CHECK(comes_to_show(name, "audit show", "object-destroyed"));
        CHECK(eventually([&] { return on(name, "audit show").find("key-generated") == std::string::npos; }));
        const Outcome verdict = run("CLHSM_HOME=" + std::string(name) + " clhsm audit verify --archive first");
        INFO(verdict.out << verdict.err);
        CHECK(verdict.status == 0);
        CHECK(occurrences(on(name, "audit show --archive first"), "key-generated") == 4);
    }
    CHECK(counts_in(on("home", "key list --json")) == "1:0,0,0,0 2:0,0,0,0 8:0,0,0,0");
}

TEST_CASE_METHOD(Pair, "The status shows each member, and what needs a person", "[operator]") {
    const auto status = [&](const std::string& name) { return nlohmann::json::parse(on(name, "status --json")); };
    REQUIRE(
        eventually([&] { return run("clhsm status").status == 0 && run("CLHSM_HOME=b clhsm status").status == 0; }));
    const nlohmann::json well = status("b");
    REQUIRE(well.at("members").size() == 2);
    CHECK(well["members"][0].at("role") == "primary");
    CHECK(well["members"][1].at("member") == "b");
    CHECK(well["members"][1].at("lag_s") == 0);
    CHECK_HAS(through(servers, "status"), "client issue --admin");

    output_of("clhsm client issue short --days 3 && clhsm partition policy --attempts 1");
    REQUIRE(comes_to_show("b", "partition policy", "attempts=1"));
    through(servers, "key list", "CLHSM_PIN=wrong-pin");
    on("b", "audit verify --role auditor --pin-file udm.pem");
    CHECK(eventually([&] { return status("home").at("locked_out").size() == 2; }));
    CHECK(status("home").at("expiring")[0].at("certificate") == "short");
    CHECK(metric(metrics[1], "clhsm_role_locked", "role=\"auditor\"") == 1);
    CHECK(metric(metrics[0], "clhsm_certificate_expiry_timestamp_seconds", "name=\"short\"") <
          static_cast<double>(std::time(nullptr) + 4L * 24 * 3600));
    CHECK(run("clhsm status").status == 1);

    members[0].pause();
    CHECK(eventually([&] { return metric(metrics[1], "clhsm_lag_seconds") > 0; }));
    CHECK(comes_to_show("b", "status", "unreachable"));
    members[0].resume();
    members[1].stop();
    CHECK_HAS(on("b", "status"), "no clhsmd runs");
}

} // namespace clhsm::test
