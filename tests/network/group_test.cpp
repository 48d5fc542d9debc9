// Several members, and keeping them in step.
#include "tests/network/group.h"
#include "tests/support/blobs.h"

#include <set>

namespace clhsm::test {
namespace {

std::vector<CK_RV> member_states() {
    CK_HA_STATUS state{};
    REQUIRE(EXPORTED(CA_GetHAState)(0, &state) == CKR_OK);
    std::vector<CK_RV> states;
    for (const CK_HA_MEMBER& member : std::span(state.memberList, state.listSize))
        states.push_back(member.memberStatus);
    return states;
}

// Threads that decrypt and search without a pause, and count what goes wrong.
class SteadyLoad {
public:
    SteadyLoad(const Client& client, CK_OBJECT_HANDLE stored, CK_OBJECT_HANDLE passing) {
        for (int item = 0; item < 40; item++) {
            Bytes suci = hex(host::suci_a_examples.scheme_outputs[0]);
            suci.back() ^= static_cast<std::uint8_t>(item % 2);
            sucis_.add(suci);
        }
        const std::array<std::function<bool(const client::TokenSession&)>, 4> jobs{
            [=](const client::TokenSession& own) { return Client::decrypt(own, stored) == Client::msin; },
            [=](const client::TokenSession& own) { return Client::decrypt(own, passing) == Client::msin; },
            [=](const client::TokenSession& own) {
                return client::find_keys(own, CKO_PRIVATE_KEY, 1).at(0).handle == stored;
            },
            [this, stored](const client::TokenSession& own) {
                const client::Results results(own, CKF_DECRYPT, plain(CKM_CLHSM_SUCI), stored, sucis_, 0);
                return to_hex(results.at(38)) == Client::msin && results.status(39) == CKR_ENCRYPTED_DATA_INVALID;
            }};
        for (std::size_t i = 0; i < jobs.size(); i++) {
            threads_.emplace_back([this, &client, i, job = jobs.at(i)] {
                const client::TokenSession own(client.module, 0);
                for (; !is_ending_; done_.at(i)++) {
                    const std::string fault = thrown_by([&] {
                        if (!job(own)) throw std::runtime_error("job " + std::to_string(i) + " went wrong");
                    });
                    const std::lock_guard lock(mutex_);
                    if (first_fault_.empty()) first_fault_ = fault;
                }
            });
        }
    }
    SteadyLoad(const SteadyLoad&) = delete;
    SteadyLoad& operator=(const SteadyLoad&) = delete;
    ~SteadyLoad() {
        is_ending_ = true;
        for (std::thread& thread : threads_) thread.join();
    }

    // The first fault so far, once every thread has got further.
    std::string carry_on() {
        for (std::atomic<std::size_t>& done : done_) {
            if (!eventually([&, enough = done + 20] { return done >= enough; })) return "stalled";
        }
        const std::lock_guard lock(mutex_);
        return first_fault_;
    }

private:
    client::PackedColumn sucis_;
    std::array<std::atomic<std::size_t>, 4> done_{};
    std::atomic<bool> is_ending_{false};
    std::mutex mutex_;
    std::string first_fault_;
    std::vector<std::thread> threads_;
};

} // namespace

TEST_CASE_METHOD(Group, "No request fails while one member is killed, one frozen, and both restarted", "[network]") {
    const Client client(servers);
    SteadyLoad load(client, client.key(1), client.session.create(private_template(Scheme::profile_a)));
    const auto is_used = [&](std::size_t member) {
        return eventually([&] { return metric(metrics[member], "clhsm_items_total") > 0; });
    };
    CHECK((is_used(0) && is_used(1) && is_used(2)));

    members[0].kill();
    CHECK(load.carry_on() == "");
    REQUIRE(
        eventually([&] { return metric(metrics[1], "clhsm_sessions ") + metric(metrics[2], "clhsm_sessions ") == 5; }));
    const std::size_t new_home = metric(metrics[1], "clhsm_sessions ") == 5 ? 1 : 2;
    members[new_home].pause();
    CHECK(load.carry_on() == "");
    std::vector<CK_RV> expected(3, CKR_TOKEN_NOT_PRESENT);
    expected[3 - new_home] = CKR_OK;
    CHECK(member_states() == expected);

    members[new_home].kill();
    members[0].start();
    members[new_home].start();
    CHECK((is_used(0) && is_used(new_home)));
    members[3 - new_home].stop();
    CHECK(load.carry_on() == "");
    members[3 - new_home].start();
    CHECK(eventually([] { return member_states() == std::vector<CK_RV>(3, CKR_OK); }));
    CHECK(load.carry_on() == "");
}

TEST_CASE_METHOD(Group, "Any member takes a blob of session keys, and only the primary one of token keys",
                 "[network]") {
    const Client client(servers, "timeout_ms = 2000");
    const CK_SESSION_HANDLE session = client.session.handle();
    const Bytes passing = extract(session, {client.session.create(private_template(Scheme::profile_a))}, CK_TRUE).items;
    members[0].stop();
    const CK_OBJECT_HANDLE key = insert(session, passing).items.at(0);
    CHECK(Client::decrypt(client.session, key) == Client::msin);
    const Answer stored = extract(session, {client.key(1)});
    CHECK((stored.code == CKR_OK && insert(session, stored.items).code == CKR_DEVICE_ERROR));

    members[0].start();
    CHECK(eventually([&] { return insert(session, stored.items).code == CKR_OK; }));
    CHECK(client::find_keys(client.session, CKO_PRIVATE_KEY, 1).size() == 2);
    CHECK(Client::decrypt(client.session, key) == Client::msin);
}

TEST_CASE_METHOD(Group, "Changes go to the primary alone, and reach the members", "[network]") {
    {
        const Client client(members[1].address);
        CHECK_HAS(thrown_by([&] { client::generate_key(client.session, 3, Scheme::profile_a); }), "follows a primary");
    }
    CHECK_HAS(on("b", "key generate --hn-id 3 --profile A"), "follows a primary");
    CHECK_HAS(on("b", "client revoke udm"), "follows a primary");

    members[0].stop();
    const Client client(members[1].address + "," + servers); // the first is not the primary
    members[0].start();
    CHECK(client.key(1) != CK_INVALID_HANDLE);
    const std::string point =
        to_hex(read_point(client.session, client::generate_key(client.session, 3, Scheme::profile_a).handle));
    CHECK_HAS(on("home", "key list"), point);
    CHECK((comes_to_show("b", "key list", point) && comes_to_show("c", "key list", point)));
    on("home", "partition rename --to renamed");
    CHECK(comes_to_show("c", "partition list", "renamed"));
    CHECK_HAS(on("c", "audit verify --role officer"), "is whole");

    on("home", "client revoke udm");
    CHECK(comes_to_show("c", "client list", "revoked"));
    CHECK(eventually([&] { return thrown_by([&] { client.key(1); }).find("revoked") != std::string::npos; }));

    // As an earlier release leaves a member's home.
    members[2].stop();
    output_of("rm c/group.json");
    CHECK_HAS(run("CLHSM_HOME=c clhsmd --listen unix:s").err, "give --primary, or --promote");
    const Daemon promoted(members[2].home, socket("s"), "--promote");
    CHECK(on("c", "key generate --hn-id 4 --profile A").size() == 65);
}

TEST_CASE_METHOD(Provisioned, "A member that lacks a key, or has another in its place, never answers for it",
                 "[network]") {
    output_of("clhsm partition clone --to stale && clhsm partition clone --to strayed");
    output_of("clhsm key import --hn-id 7 --profile A -", host::suci_a_examples.private_key);
    output_of("CLHSM_HOME=strayed clhsm key generate --hn-id 7 --profile A");
    const std::string metrics = loopback_address();
    Daemon primary(home, socket("a"));
    const Daemon stale(directory.path() / "stale", socket("b"), "--metrics " + metrics);
    const std::string other_metrics = loopback_address();
    Daemon strayed(directory.path() / "strayed", socket("c"), "--metrics " + other_metrics);

    const Client client(primary.address + "," + stale.address + "," + strayed.address);
    const CK_OBJECT_HANDLE old = client.key(1);
    const CK_OBJECT_HANDLE key = client.key(7);
    std::set<std::string> answers{Client::decrypt(client.session, old)};
    const char* series = R"(clhsm_requests_total{function="OPERATE",outcome="sent_home")";
    CHECK(eventually([&] {
        answers.insert(Client::decrypt(client.session, key));
        return metric(metrics, series) > 0 && metric(other_metrics, series) > 0;
    }));
    CHECK(answers == std::set<std::string>{Client::msin});

    // With the key nowhere to be had, the answer is a fault, and not that there is no such key.
    for (Daemon* lost : {&primary, &strayed}) {
        lost->kill();
        CHECK(Client::decrypt(client.session, key) == "CKR_DEVICE_ERROR");
        CHECK_HAS(thrown_by([&] { client.key(7); }), "no other member has all of its keys");
        CHECK(Client::decrypt(client.session, old) == Client::msin);
    }
    primary.start();
    CHECK(eventually([&] { return Client::decrypt(client.session, key) == Client::msin; }));
}

TEST_CASE_METHOD(Provisioned,
                 "A member knows the states that it has skipped, and so can be followed by one that has not",
                 "[network]") {
    const std::string change = "clhsm key generate --profile A --hn-id ";
    output_of("clhsm partition clone --to b && " + change + "3 && clhsm partition clone --to c && " + change +
              "4 && clhsm partition clone --to b");
    {
        // This is logged there, and is no change of its keys.
        const Setting on_member("CLHSM_HOME", directory.path() / "c");
        const client::Module library(client::bundled_module());
        const client::TokenSession session(library, 0);
        session.login(CKU_USER, bytes_of(user_pin));
        const Template changes = Template().flag(CKA_TOKEN, false);
        std::vector<CK_ATTRIBUTE> list = changes.attributes();
        CK_OBJECT_HANDLE key = client::find_keys(session, CKO_PRIVATE_KEY, 1).at(0).handle;
        REQUIRE(library->C_CopyObject(session.handle(), key, list.data(), list.size(), &key) == CKR_OK);
    }
    output_of("CLHSM_HOME=b clhsm partition clone --to c");
    CHECK(output_of("CLHSM_HOME=c clhsm key list") == output_of("clhsm key list"));
}

TEST_CASE_METHOD(Provisioned, "A clone follows every change, and is never made to lose one of its own", "[network]") {
    const auto clone = [&] { return run("clhsm partition clone --to copy"); };
    const auto on_copy = [&](const std::string& command) { return output_of("CLHSM_HOME=copy clhsm " + command); };
    CHECK_HAS(clone().out, "Cloned partition 'test' to 'copy'");
    CHECK_HAS(clone().out, "Nothing is new");
    output_of("CLHSM_BACKUP_PASSPHRASE=a-long-passphrase clhsm backup older");
    output_of("clhsm key delete --hn-id 2 --yes && clhsm key generate --hn-id 5 --profile B");
    run("CLHSM_HOME=copy CLHSM_PIN=wrong clhsm key list");
    CHECK(clone().status == 0);
    CHECK_HAS(on_copy("partition show"), "tries left: 9");
    CHECK(on_copy("key list") == output_of("clhsm key list"));
    CHECK_HAS(on_copy("audit verify --role officer"), "is whole");

    // From a store that has been put back.
    output_of("CLHSM_HOME=back CLHSM_BACKUP_PASSPHRASE=a-long-passphrase clhsm restore older");
    CHECK_HAS(run("CLHSM_HOME=back clhsm partition clone --to copy").err, "changes that the source has never had");
    CHECK(run("clhsm partition clone --to back").status == 0);

    // Erasing gives the partition a new key for its log.
    {
        const client::Module erasing(client::bundled_module());
        REQUIRE(erasing->C_InitToken(0, input_pointer(bytes_of(so_pin)), so_pin.size(),
                                     input_pointer(bytes_of("new"))) == CKR_OK);
    }
    CHECK(clone().status == 0);
    CHECK_HAS(on_copy("audit verify --role so"), "is whole");
    CHECK_HAS(on_copy("audit show --role so"), "login-failed");

    on_copy("partition rename --to mine");
    const std::string before = read_file(directory.path() / "copy/store.db");
    CHECK_HAS(clone().err, "and is left as it is");
    CHECK(read_file(directory.path() / "copy/store.db") == before);
}

} // namespace clhsm::test
