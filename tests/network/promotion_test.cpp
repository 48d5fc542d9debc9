// A group through promotions, restores and members that are cut off.
#include "tests/cli/commands/key_counts.h"
#include "tests/network/group.h"

namespace clhsm::test {
namespace {

struct ShortLeases : Group {
    ShortLeases() : Group(3, "--lease-seconds 4") {}
};

} // namespace

TEST_CASE_METHOD(Pair, "An old primary that is started as before follows the new one", "[group]") {
    output_of("clhsm client issue side");
    REQUIRE(comes_to_show("b", "client list", "side"));
    const Client client(servers);
    const CK_OBJECT_HANDLE doomed = client.key(1);
    REQUIRE(Client::decrypt(client.session, doomed) == Client::msin);

    members[0].kill();
    members[1].stop();
    members[1].start("--promote --metrics " + metrics[1]);
    // The client's settings still name the old primary first.
    const std::string point =
        to_hex(read_point(client.session, client::generate_key(client.session, 3, Scheme::profile_a).handle));
    CHECK_HAS(on("b", "key delete --hn-id 1 --yes"), "Deleted");
    CHECK_HAS(on("b", "client revoke side"), "Revoked");
    CHECK_HAS(on("b", "client issue late"), "Wrote");

    // With no one to ask, it cannot know that it is still the primary. At this address the client cannot tell it.
    members[1].stop();
    {
        const Daemon alone(home, loopback_address(), "--metrics " + metrics[0]);
        CHECK(comes_to_state(metrics[0], "cut-off"));
        CHECK_HAS(through(alone.address, "key list"), "one may have been promoted");
    }
    members[0].start();
    CHECK_HAS(on("home", "key generate --hn-id 3 --profile B"), "behind its group");

    members[1].start(); // with its old --primary, which must not undo the promotion
    REQUIRE(comes_into_step());
    CHECK((metric(metrics[0], "clhsm_primary") == 0 && metric(metrics[1], "clhsm_primary") == 1));
    CHECK((metric(metrics[0], "clhsm_promotion") > 0 &&
           metric(metrics[0], "clhsm_promotion") == metric(metrics[1], "clhsm_promotion")));
    CHECK(through(members[0].address, "key list", "CLHSM_CLIENT_CERT=late.pem") == on("b", "key list"));
    CHECK_HAS(on("home", "key list"), point);
    CHECK_HAS(through(members[0].address, "key list", "CLHSM_CLIENT_CERT=side.pem"), "revoked");
    CHECK_HAS(on("home", "key generate --hn-id 4 --profile A"), "follows a primary");
    CHECK(Client::decrypt(client.session, doomed) == "CKR_KEY_HANDLE_INVALID");

    // It goes on following after another restart, and can take over again while both run.
    members[0].kill();
    members[0].start();
    CHECK(metric(metrics[0], "clhsm_primary") == 0);
    const std::string promotion = on("home", "member promote");
    CHECK_HAS(promotion, "is now the primary");
    // Unless the command says otherwise, the other has stopped taking changes by the time it returns.
    if (promotion.find("has not heard of it") == std::string::npos)
        CHECK_HAS(on("b", "key generate --hn-id 5 --profile A"), "follows a primary");
    client::generate_key(client.session, 4, Scheme::profile_b);
    CHECK((comes_into_step() && metric(metrics[1], "clhsm_primary") == 0));
}

TEST_CASE_METHOD(Pair, "A client that has seen a promotion refuses the old primary, and tells it", "[group]") {
    // The old primary has never heard of the other, and the other cannot reach it.
    members[0].stop();
    members[1].stop();
    output_of("rm home/group.json && sed -i s/" + members[0].address + "/127.0.0.1:1/ b/group.json");
    members[1].start("--promote");
    on("b", "key delete --hn-id 1 --yes");
    const std::string keys = through(servers, "key list");
    members[1].stop();

    members[0].start();
    REQUIRE(comes_to_state(metrics[0], "serving"));
    CHECK(through(members[0].address, "key list", "CLHSM_HOME=unaware") != keys);
    CHECK_HAS(through(servers, "key list"), "does not serve"); // a new process, with the home that has seen it
    CHECK(comes_to_state(metrics[0], "superseded"));
}

TEST_CASE_METHOD(Pair, "A usage limit holds across members, a failover, a promotion and a restore", "[group]") {
    CHECK_HAS(on("home", "key set --hn-id 1 --usage-limit 6"), "Changed");
    output_of("clhsm backup saved");
    REQUIRE(comes_to_show("b", "key list --all", "usage-count=0,usage-limit=6"));
    {
        const Client client(servers, "timeout_ms = 2000");
        const auto use = [&](CK_OBJECT_HANDLE key) { return Client::decrypt(client.session, key); };
        const CK_OBJECT_HANDLE key = client.key(1);
        const CK_OBJECT_HANDLE own =
            client.session.create(private_template(Scheme::profile_a).number(CKA_USAGE_LIMIT, 1));
        CHECK(use(own) == Client::msin);
        for (int call = 0; call < 4; call++) CHECK(use(key) == Client::msin);

        members[0].kill();
        CHECK(use(key) == "CKR_DEVICE_ERROR");
        CHECK(use(own) == "CKR_KEY_HANDLE_INVALID");
        members[0].start();
        CHECK(eventually([&] { return use(key) == Client::msin; }));

        members[0].kill();
        on("b", "member promote");
        CHECK(eventually([&] { return use(key) == "CKR_TOKEN_WRITE_PROTECTED"; }));
        CHECK_HAS(on("b", "key set --hn-id 1 --usage-count 5"), "Changed");
        CHECK(use(key) == Client::msin);
        CHECK(use(key) == "CKR_KEY_NOT_ACTIVE");
    }
    CHECK_HAS(on("b", "audit show"), "CKA_USAGE_LIMIT=none->6");
    on("restored", "restore saved");
    CHECK_HAS(on("restored", "suci decrypt <<END\n" + good_suci(1) + "END\n"), "--usage-count");
}

TEST_CASE_METHOD(Pair, "A --promote that is left in a command line promotes only once", "[group]") {
    CHECK_HAS(on("c", "member promote"), "start it with --promote");
    members[1].stop();
    members[1].start("--promote");
    members[1].stop();
    CHECK_HAS(on("home", "member promote"), "Member 'b' has not heard of it");
    on("home", "key delete --hn-id 1 --yes");
    for (int restart = 0; restart < 2; restart++) {
        members[1].start("--promote --metrics " + metrics[1]);
        CHECK((comes_into_step() && metric(metrics[0], "clhsm_primary") == 1));
        CHECK(members[1].comes_to_log("--promote is left from the last start"));
        members[1].stop();
    }
}

TEST_CASE_METHOD(Pair, "What an old primary alone holds is taken over, or kept with an alarm", "[group]") {
    const bool both_change = GENERATE(false, true);
    members[0].stop();
    const std::string point = on("home", "key generate --hn-id 3 --profile A").substr(0, 64);
    on("b", "member promote");
    if (both_change) on("b", "key generate --hn-id 3 --profile A");
    members[0].start();
    if (!both_change) {
        CHECK(comes_into_step());
        CHECK_HAS(on("b", "key list"), point);
        return;
    }
    CHECK(comes_to_state(metrics[0], "diverged"));
    CHECK(members[1].comes_to_log("member-diverged"));
    CHECK(eventually(
        [&] { return metric(metrics[1], "clhsm_member_diverged") == 1 && metric(metrics[1], "clhsm_in_step") == 0; }));
    CHECK(through(servers, "key list") == on("b", "key list"));
    CHECK_HAS(on("home", "member promote"), "stop it first");
    CHECK_HAS(on("home", "key list"), point);

    members[0].stop();
    output_of("CLHSM_HOME=home clhsm backup kept && rm home/store.db home/clients.json");
    members[0].start();
    CHECK(comes_into_step());
}

TEST_CASE_METHOD(Pair, "A primary that is restored from a backup stops, and a promotion brings the newer keys back",
                 "[group]") {
    const std::string lost = GENERATE("home/store.db", "home", "home # and the backup is from before the group");
    INFO(lost);
    output_of(lost.ends_with("group") ? "cp -r home early && rm early/group.json && CLHSM_HOME=early clhsm backup night"
                                      : "clhsm backup night");
    output_of("clhsm client issue late && clhsm client revoke udm && clhsm key delete --hn-id 1 --yes");
    const std::string point = output_of("clhsm key generate --hn-id 3 --profile A").substr(0, 64);
    REQUIRE(comes_to_show("b", "key list", point));
    const std::string keys = on("b", "key list");
    const std::string late = "CLHSM_CLIENT_CERT=late.pem";

    members[0].kill();
    output_of("rm -r " + lost + "\nclhsm restore night");
    members[0].start();
    CHECK(metric(metrics[0], "clhsm_serving") == 0);
    CHECK(comes_to_state(metrics[0], "behind"));
    CHECK(members[0].comes_to_log("run `clhsm member promote` here"));
    CHECK(through(servers, "key list", late) == keys);
    CHECK_HAS(on("home", "key generate --hn-id 3 --profile B"), "behind its group");
    CHECK_HAS(through(servers, "key list"), "revoked");

    CHECK_HAS(on("home", "member promote"), "is now the primary");
    CHECK(comes_into_step());
    CHECK(through(members[0].address, "key list", late) == keys);
    CHECK_HAS(through(members[0].address, "key list"), "revoked");
}

TEST_CASE_METHOD(Provisioned, "A lone server says so when a client has seen keys that it lacks", "[group]") {
    output_of("cp home/store.db older");
    const std::string metrics = loopback_address();
    Daemon daemon(home, socket("a"), "--metrics " + metrics);
    const Client client(daemon.address);
    client::generate_key(client.session, 3, Scheme::profile_a);
    daemon.kill();
    output_of("cp older home/store.db");
    daemon.start();
    CHECK(Client::decrypt(client.session, client.key(1)) == Client::msin);
    CHECK((daemon.comes_to_log("changes-lost") && metric(metrics, "clhsm_losses_total") == 1));
}

TEST_CASE_METHOD(ShortLeases, "A member that is cut off stops when its lease ends, and a promotion ends the outage",
                 "[group]") {
    members[0].kill();
    on("home", "key delete --hn-id 1 --yes");
    CHECK((comes_to_state(metrics[1], "cut-off") && comes_to_state(metrics[2], "cut-off")));
    CHECK(members[1].comes_to_log("it has no lease"));
    members[1].kill();
    members[1].start(); // which gives it no new one
    CHECK_HAS(through(servers, "key list"), "it has no lease");

    CHECK_HAS(on("c", "member promote"), "is now the primary");
    CHECK(comes_to_state(metrics[1], "serving"));
    members[0].start();
    CHECK(comes_into_step());
    CHECK(through(servers, "key list")
              .find(to_hex(reference::public_key(Scheme::profile_a, test_key(Scheme::profile_a)))) ==
          std::string::npos);

    // The primary stops too when it is alone, since the others may have promoted one of themselves.
    members[0].kill();
    members[1].kill();
    CHECK(comes_to_state(metrics[2], "cut-off"));
    members[1].start();
    CHECK(comes_to_state(metrics[2], "serving"));
}

TEST_CASE_METHOD(Pair, "A member's lease outlasts its restart, but not a store that is put back", "[group]") {
    output_of("cp b/store.db older && clhsm key delete --hn-id 1 --yes && clhsm partition rename --to later");
    REQUIRE(comes_to_show("b", "partition list", "later"));
    members[0].stop();
    members[1].stop();
    members[1].start();
    CHECK(through(servers, "key list") == on("home", "key list"));
    output_of("cp older b/store.db");
    CHECK(comes_to_state(metrics[1], "cut-off"));
    members[0].start();
    CHECK((comes_into_step() && on("b", "key list") == on("home", "key list")));
}

} // namespace clhsm::test
