// What a stolen certificate, a guessed or stale PIN, and an old login can still do in a group.
#include "support/patience.h"
#include "tests/network/group.h"

namespace clhsm::test {

TEST_CASE_METHOD(Pair, "A stolen member.pem brings no authority, and is refused once it is revoked", "[group]") {
    output_of("test -e b/authority.pem && mkdir thief && cp b/member.pem thief");
    {
        const Daemon copying(directory.path() / "thief", loopback_address(), "--primary " + members[0].address);
        CHECK((copying.comes_to_log("no-authority") && !std::filesystem::exists(copying.home / "authority.pem")));
    }
    // It goes on with what it has, where no member finds it.
    output_of("rm thief/group.json thief/following");
    Daemon thief(directory.path() / "thief", loopback_address());
    const std::string keys = on("home", "key list");
    REQUIRE(through(thief.address, "key list") == keys);

    const Client client(thief.address + "," + members[0].address, "timeout_ms = 60000");
    const CK_OBJECT_HANDLE key = client.key(1);
    const auto is_answered = [&] { // by any member, as the balancer goes round
        return keep_trying(std::chrono::seconds(3), {},
                           [&] { return Client::decrypt(client.session, key) == Client::msin; });
    };
    REQUIRE(is_answered());
    on("home", "client revoke b");
    on("home", "key delete --hn-id 1 --yes");
    CHECK(comes_to_state(metrics[1], "revoked"));
    CHECK(
        eventually([&] { return Client::decrypt(client.session, key) == "CKR_KEY_HANDLE_INVALID" && !is_answered(); }));

    // One client has heard of it from the primary, and the other has it in its certificate's file.
    CHECK(through(members[0].address, "key list") != keys);
    on("home", "client issue late");
    for (const char* variables : {"", "CLHSM_HOME=fresh CLHSM_CLIENT_CERT=late.pem"})
        CHECK_HAS(through(thief.address, "key list", variables), "has been revoked");

    thief.stop();
    output_of("rm -f thief/store.db thief/group.json");
    thief.start("--primary " + members[0].address);
    CHECK((thief.comes_to_log("revoked") && !std::filesystem::exists(thief.home / "store.db")));

    members[1].stop();
    output_of("rm b/member.pem");
    on("home", "client issue --member b --out b/member.pem");
    members[1].start();
    CHECK(comes_into_step());
}

TEST_CASE_METHOD(Pair, "A thief who promotes itself is not followed, and the primary's own certificate can be revoked",
                 "[group]") {
    output_of("clhsm client issue --member spare && mkdir spare && cp spare.pem spare/member.pem");
    Daemon(directory.path() / "spare", loopback_address(), "--primary " + members[0].address).stop();
    output_of("test -e spare/authority.pem && mkdir thief && cp spare.pem thief/member.pem");
    const Daemon thief(directory.path() / "thief", loopback_address(), "--primary " + members[0].address);
    on("thief", "member promote");
    on("thief", "key delete --hn-id 1 --yes");
    CHECK(comes_to_state(metrics[0], "superseded"));
    CHECK_HAS(on("home", "client revoke spare"), "Revoked");
    CHECK((comes_into_step() && metric(metrics[1], "clhsm_promotion") == 0));
    CHECK((on("b", "key list") == on("home", "key list") && on("b", "key list") != on("thief", "key list")));

    CHECK_HAS(on("home", "client revoke primary-1"), "Restart clhsmd");
    CHECK(comes_to_state(metrics[0], "revoked"));
    members[0].stop();
    members[0].start();
    CHECK(comes_into_step());
    CHECK(through(members[0].address, "key list") == on("b", "key list"));
}

TEST_CASE_METHOD(Group, "Wrong PINs count across the group, and lock out only their client", "[group]") {
    output_of("clhsm client issue side && clhsm partition policy --attempts 4");
    REQUIRE(
        (comes_to_show("b", "partition policy", "attempts=4") && comes_to_show("c", "partition policy", "attempts=4")));
    const std::string keys = on("home", "key list");
    const auto as_side = [&](std::size_t member, const std::string& given) {
        return through(members[member].address, "key list", "CLHSM_CLIENT_CERT=side.pem " + given);
    };
    CHECK_HAS(as_side(1, "CLHSM_PIN=stale"), "tries left: 3");
    CHECK(as_side(2, "") == keys);
    for (std::size_t guess = 0; guess < 3; guess++)
        CHECK_HAS(as_side(guess, "CLHSM_PIN=stale"), "tries left: " + std::to_string(3 - guess));
    CHECK_HAS(as_side(1, "CLHSM_PIN=stale"), "now locked out");

    members[2].kill();
    members[2].start();
    for (std::size_t member = 0; member < 3; member++) {
        CHECK_HAS(as_side(member, ""), "locked out after too many wrong PINs for this client");
        CHECK(through(members[member].address, "key list") == keys);
        CHECK(eventually([&] { return metric(metrics[member], "clhsm_locked_clients") == 1; }));
    }
    CHECK_HAS(on("b", "client list"), "locked out");
    CHECK_HAS(on("b", "audit show --role officer | grep locked-out"), "client:side");
    CHECK(on("b", "partition list").find("tries left") == std::string::npos);

    // Nor does a program on the server's own machine lock a client out. Any member can unlock.
    for (int guess = 0; guess < 4; guess++) run("CLHSM_PIN=stale clhsm key list");
    CHECK(through(members[0].address, "key list") == keys);
    CHECK_HAS(on("c", "client unlock side"), "Unlocked");
    CHECK(eventually([&] { return as_side(0, "") == keys; }));
}

TEST_CASE_METHOD(Group, "Guesses that come to all members at once get no more answers than the limit", "[group]") {
    output_of("clhsm partition policy --attempts 4");
    REQUIRE(
        (comes_to_show("b", "partition policy", "attempts=4") && comes_to_show("c", "partition policy", "attempts=4")));
    std::string guesses;
    for (std::size_t guess = 0; guess < 12; guess++)
        guesses += "CLHSM_SERVER=" + members[guess % 3].address + " clhsm key list & ";
    const int answered = std::stoi(
        run("export CLHSM_HOME=afar CLHSM_PIN=guess; (" + guesses + "wait) 2>&1 | grep -c 'the PIN is wrong'").out);
    CHECK((answered >= 1 && answered <= 4));
    CHECK_HAS(through(servers, "key list"), "locked out");
    CHECK_HAS(on("home", "pin unlock --role officer"), "Unlocked");
    CHECK(eventually([&] { return through(servers, "key list") == on("home", "key list"); }));
}

TEST_CASE_METHOD(Pair, "A PIN changes with no client stopped, if the old one is kept for a while", "[group]") {
    const std::string keys = on("home", "key list");
    const Client client(servers, "timeout_ms = 60000");
    const CK_OBJECT_HANDLE key = client.key(1);
    const auto works_after_restarts = [&] {
        for (Daemon& member : members) {
            member.kill();
            member.start();
        }
        return comes_into_step() && Client::decrypt(client.session, key) == Client::msin;
    };
    const Setting next("CLHSM_NEW_PIN", "the-next-pin");
    CHECK_HAS(on("home", "pin change --keep-old"), "The old one works too");
    CHECK_HAS(on("home", "pin change --keep-old"), "run `clhsm pin retire` first");
    REQUIRE(comes_to_show("b", "partition list", "two PINs"));
    CHECK(through(members[1].address, "key list") == keys);
    CHECK(members[1].comes_to_log(R"("event":"old-pin","client":"udm")"));
    CHECK(through(members[1].address, "key list", "CLHSM_PIN=the-next-pin") == keys);
    CHECK(works_after_restarts());

    CHECK_HAS(on("home", "pin retire --as so"), "Retired");
    CHECK_HAS(on("home", "pin retire --as so"), "no old PIN");
    CHECK(works_after_restarts());
    CHECK_HAS(through(servers, "key list"), "the PIN is wrong");
    CHECK(through(servers, "key list", "CLHSM_PIN=the-next-pin") == keys);
}

TEST_CASE_METHOD(Provisioned, "A PIN that a server has just accepted opens no other role, and ends when it is changed",
                 "[group]") {
    const Daemon daemon(home, socket("a"));
    const auto list = [&](const std::string& more) {
        return run("CLHSM_SERVER=unix:a CLHSM_HOME=afar clhsm key list " + more);
    };
    CHECK(list("").status == 0);
    CHECK_HAS(list("--role user").err, "the PIN is wrong");
    output_of("CLHSM_NEW_PIN=another-pin clhsm pin change");
    CHECK_HAS(list("").err, "the PIN is wrong");
}

TEST_CASE_METHOD(Provisioned, "A session copy of a key, and an operation with it, end when the key is destroyed",
                 "[group]") {
    Daemon daemon(home, socket("a"));
    const Client client(daemon.address);
    const auto copy_of = [&](CK_OBJECT_HANDLE key) {
        const Template changes = Template().flag(CKA_TOKEN, false);
        std::vector<CK_ATTRIBUTE> list = changes.attributes();
        REQUIRE(client.module->C_CopyObject(client.session.handle(), key, list.data(), list.size(), &key) == CKR_OK);
        return key;
    };
    const CK_OBJECT_HANDLE first = copy_of(client.key(1));
    const std::array copies{first, copy_of(first)};
    const CK_OBJECT_HANDLE own = client.session.create(private_template(Scheme::profile_a));
    const auto restart = [&] {
        daemon.kill();
        daemon.start();
    };
    restart();
    for (const CK_OBJECT_HANDLE copy : copies) CHECK(Client::decrypt(client.session, copy) == Client::msin);

    const CK_OBJECT_HANDLE aes = client.session.generate(
        CKM_AES_KEY_GEN, aes_template().flag(CKA_TOKEN, true).bytes(CKA_LABEL, bytes_of("aes")));
    CK_MECHANISM ecb = plain(CKM_AES_ECB);
    const auto encrypt_part = [&] {
        Bytes block(16);
        CK_ULONG size = block.size();
        return client.module->C_EncryptUpdate(client.session.handle(), block.data(), size, block.data(), &size);
    };
    REQUIRE((client.module->C_EncryptInit(client.session.handle(), &ecb, aes) == CKR_OK && encrypt_part() == CKR_OK));
    output_of(
        "export CLHSM_SERVER= CLHSM_HOME=home; clhsm key delete --label aes --yes && clhsm key delete --hn-id 1 --yes");
    CHECK(encrypt_part() == CKR_KEY_HANDLE_INVALID);

    // The client still has them, sealed, and brings them to the next server.
    for (int turn = 0; turn < 2; turn++, restart()) {
        for (const CK_OBJECT_HANDLE copy : copies)
            CHECK(Client::decrypt(client.session, copy) == "CKR_KEY_HANDLE_INVALID");
        CHECK(Client::decrypt(client.session, own) == Client::msin);
    }
}

} // namespace clhsm::test
