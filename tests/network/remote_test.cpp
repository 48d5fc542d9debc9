// Administration from afar, and the certificates that must not give it.
#include "tests/cli/commands/key_counts.h"
#include "tests/network/group.h"

namespace clhsm::test {
namespace {

struct Administered : Group {
    explicit Administered(std::size_t size = 1) : Group(size, "--wrong-pins 1000") {
        output_of("clhsm client issue --admin ops && clhsm client issue --role user bound");
        output_of(
            "openssl genpkey -algorithm X25519 -out recovery.key && openssl pkey -in recovery.key -pubout "
            "-out recovery.pub && openssl genpkey -algorithm X25519 -out other.key");
        REQUIRE(eventually([&] { return as("ops", "partition list").status == 0; }));
        REQUIRE(eventually([&] { return as("bound", "key public --hn-id 1").status == 0; }));
    }

    Outcome as(const std::string& name, const std::string& command, const std::string& variables = "") const {
        return run("CLHSM_HOME=afar CLHSM_SERVER=" + servers + " CLHSM_CLIENT_CERT=" + name + ".pem " + variables +
                   " clhsm " + command);
    }
    std::string afar(const std::string& command, const std::string& variables = "") const {
        const Outcome outcome = as("ops", command, variables);
        INFO(command << "\n" << outcome.out << outcome.err);
        REQUIRE(outcome.status == 0);
        return outcome.out;
    }
    std::string refusal(const std::string& command, const std::string& variables = "") const {
        const Outcome outcome = as("ops", command, variables);
        CHECK(outcome.status == 2);
        return outcome.err;
    }
};

struct AdministeredPair : Administered {
    AdministeredPair() : Administered(2) {}
};

} // namespace

TEST_CASE_METHOD(Administered, "An administrator manages keys from afar", "[network]") {
    afar("key generate --label site --type P-384");
    CHECK(afar("key public --label site") == on("home", "key public --label site"));
    CHECK_HAS(afar("key csr --label site --dns a.example"), "CERTIFICATE REQUEST");
    put("secret", std::string(64, 'a'));
    afar("key import --label data --type aes-256 --extractable secret");
    afar("key generate --label mover --type aes-256 --use wrap,unwrap");
    put("wrapped", afar("key wrap --label data --with mover"));
    afar("key unwrap --label again --type aes-256 --with mover wrapped");
    afar("key set --label again --new-label renamed");
    afar("key suspend --label renamed");
    afar("key delete --label data --yes");
    afar("key import --hn-id 9 --profile A secret");
    const std::string objects = afar("key list --all");
    CHECK(objects == on("home", "key list --all"));
    CHECK_HAS(objects, "renamed");
    CHECK_HAS(refusal("key delete --label renamed --yes", "CLHSM_PIN=wrong-pin"), "PIN");
    CHECK_HAS(refusal("key generate --label site --type P-256"), "site");
    const std::string log = afar("audit show");
    CHECK(log == on("home", "audit show"));
    CHECK_HAS(log, "client:ops");
    CHECK_FALSE(std::filesystem::exists(directory.path() / "afar/store.db"));
}

TEST_CASE_METHOD(Administered, "An administrator manages partitions, PINs, clients and logs from afar", "[operator]") {
    afar("init --label second");
    afar("partition rename --partition second --to edge");
    CHECK_HAS(afar("partition policy --partition edge --strict on --attempts 3"), "attempts=3");
    afar("pin set --partition edge --role user", "CLHSM_NEW_PIN=first-user-pin");
    afar("pin change --partition edge --role user --keep-old", "CLHSM_PIN=first-user-pin CLHSM_NEW_PIN=next-user-pin");
    afar("pin retire --partition edge --role user --as so");
    afar("pin unlock --partition edge --role user");
    CHECK(afar("partition list --json") == on("home", "partition list --json"));

    afar("client issue edge1 --partition edge --role user");
    CHECK(eventually([&] { return as("edge1", "key list", "CLHSM_PIN=next-user-pin").status == 0; }));
    CHECK_HAS(refusal("client issue edge1 --partition edge"), "exists");
    afar("client assign edge1 --partition test");
    afar("client unlock edge1");
    afar("client revoke edge1");
    CHECK(afar("client list") == on("home", "client list"));
    CHECK_HAS(afar("client list"), "revoked");
    for (const std::string verb :
         {"client issue more --partition test", "client revoke udm", "client issue --admin more"})
        CHECK_HAS(refusal(verb, "CLHSM_SO_PIN=wrong-pin"), "security officer of partition 'test'");
    CHECK_FALSE(std::filesystem::exists(directory.path() / "more.pem"));

    afar("pin remove --partition edge --role user");
    afar("audit archive old --partition test --prune --role so");
    CHECK_HAS(afar("audit verify --partition test --archive old"), "leads to the log");
    afar("partition delete --partition edge --yes");
    CHECK_HAS(afar("audit show --partition edge"), "partition-deleted");
    CHECK_HAS(afar("status"), "primary");
}

TEST_CASE_METHOD(Administered, "An ordinary client's certificate gives no administration", "[operator]") {
    const std::string before = on("home", "key list --all") + on("home", "client list");
    for (const std::string verb : {"key delete --hn-id 1 --yes", "key suspend --hn-id 1", "partition list",
                                   "client issue more", "audit show", "backup file", "member promote", "status"}) {
        INFO(verb);
        const Outcome outcome = as("udm", verb);
        CHECK(outcome.status == 2);
        CHECK_HAS(outcome.err, "client issue --admin");
    }
    CHECK(on("home", "key list --all") + on("home", "client list") == before);

    // The server decides by its own list, whatever the certificate says of itself.
    members[0].stop();
    output_of(R"(sed -i 's/"role": "admin"/"role": "any"/' home/clients.json)");
    members[0].start();
    CHECK_HAS(refusal("partition list"), "client issue --admin");
    CHECK_HAS(refusal("key delete --hn-id 1 --yes"), "client issue --admin");
    CHECK(metric(metrics[0], "clhsm_refusals_total{reason=\"certificate\"") >= 2);
}

TEST_CASE_METHOD(Administered, "To a certificate that is bound to the crypto user, CKU_USER means that role",
                 "[operator]") {
    const Setting bound("CLHSM_CLIENT_CERT", directory.path() / "bound.pem");
    const Setting server("CLHSM_SERVER", servers);
    const EmptyHome own;
    const client::Module loaded(client::bundled_module());
    const client::TokenSession session(loaded, 0);
    const auto login = [&](CK_USER_TYPE role, std::string_view given) {
        return loaded->C_Login(session.handle(), role, input_pointer(bytes_of(given)), given.size());
    };
    CHECK(login(CKU_USER, user_pin) == CKR_PIN_INCORRECT);
    CHECK(login(CKU_SO, so_pin) != CKR_OK);
    CHECK(login(CKU_AUDIT, auditor_pin) != CKR_OK);
    REQUIRE(login(CKU_USER, crypto_user_pin) == CKR_OK);
    const CK_OBJECT_HANDLE key = client::find_keys(session, CKO_PRIVATE_KEY, 1).at(0).handle;
    CHECK(Client::decrypt(session, key) == Client::msin);
    CHECK(loaded->C_DestroyObject(session.handle(), key) == CKR_USER_NOT_AUTHORIZED);

    // It keeps that role when the server restarts.
    members[0].stop();
    members[0].start();
    CHECK(eventually([&] { return Client::decrypt(session, key) == Client::msin; }));
    CHECK(loaded->C_DestroyObject(session.handle(), key) == CKR_USER_NOT_AUTHORIZED);

    REQUIRE(loaded->C_CloseAllSessions(0) == CKR_OK);
    std::string label(32, ' ');
    CHECK(loaded->C_InitToken(0, input_pointer(bytes_of(so_pin)), so_pin.size(), input_pointer(bytes_of(label))) !=
          CKR_OK);
    CHECK_HAS(on("home", "key list"), "home-network key 1");
}

TEST_CASE_METHOD(Administered, "No remote administrator alone gets a key out", "[operator]") {
    CHECK_HAS(refusal("backup file"), "clhsm recovery set");
    CHECK_HAS(refusal("recovery set recovery.pub"), "own machine");
    output_of("clhsm recovery set recovery.pub");
    CHECK_HAS(refusal("recovery set other.key --yes"), "own machine");
    CHECK_HAS(run("clhsm recovery set other.key").err, "--yes");
    CHECK(afar("recovery show") ==
          output_of("openssl pkey -pubin -in recovery.pub -outform DER | sha256sum | cut -c-64"));

    CHECK_HAS(afar("backup file"), "only with the recovery key");
    CHECK_HAS(on("new", "restore file"), "give --recovery-key");
    CHECK_HAS(on("new", "restore file --recovery-key other.key"), "another recovery key");
    CHECK_HAS(on("new", "restore file --recovery-key recovery.pub"), "private half");
    CHECK_HAS(on("new", "restore file --recovery-key recovery.key"), "Restored partition");
    CHECK(output_of("CLHSM_HOME=new clhsm suci decrypt", good_suci(1)) == "imsi-274012001002086\n");

    // With every PIN, and a key of the administrator's own to wrap under.
    afar("key generate --hn-id 7 --profile A --extractable");
    put("secret", std::string(64, 'a'));
    afar("key import --label mine --type aes-256 --use wrap,unwrap secret");
    const std::array verbs{"key trust --label mine", "partition policy --open on", "partition clone --to copy",
                           "client issue --member spy"};
    for (const std::string verb : verbs) {
        INFO(verb);
        CHECK_HAS(refusal(verb), "--recovery-key");
        CHECK_HAS(refusal(verb + " --recovery-key other.key"), "not the server's recovery key");
    }
    CHECK_HAS(refusal("key wrap --hn-id 7 --with mine"), "trusted");

    // Nor is trust brought in by a backup of another partition, or given through PKCS#11.
    output_of(
        "export CLHSM_HOME=forge; clhsm init --label test && clhsm key import --label forged --type aes-256 "
        "--use wrap,unwrap secret && clhsm key trust --label forged && clhsm backup forged --partition test");
    CHECK_HAS(afar("restore forged"), "Objects added to it: 1");
    CHECK_HAS(refusal("key wrap --hn-id 7 --with forged"), "trusted");
    {
        const Setting own("CLHSM_CLIENT_CERT", directory.path() / "ops.pem");
        const Client client(servers);
        const CK_OBJECT_HANDLE key = client.session.create(
            secret_template(CKK_AES, Bytes(32, 1)).flag(CKA_TOKEN, true).flag(CKA_PRIVATE, false).flag(CKA_WRAP, true));
        client.module->C_Logout(client.session.handle());
        client.session.login(CKU_SO, bytes_of(so_pin));
        const Template change = Template().flag(CKA_TRUSTED, true);
        std::vector<CK_ATTRIBUTE> trust = change.attributes();
        CHECK(client.module->C_SetAttributeValue(client.session.handle(), key, trust.data(), 1) != CKR_OK);
    }

    for (const std::string verb : verbs) afar(verb + " --recovery-key recovery.key");
    CHECK_FALSE(afar("key wrap --hn-id 7 --with mine").empty());
    CHECK_HAS(on("copy", "key list"), "home-network key 7");

    afar("key delete --hn-id 2 --yes");
    CHECK_HAS(afar("restore file --recovery-key recovery.key --yes"), "Objects added to it: 2");
}

TEST_CASE_METHOD(AdministeredPair, "An administrator finds the primary, and promotes another", "[operator]") {
    output_of("clhsm recovery set recovery.pub");
    servers = members[1].address + "," + members[0].address;
    afar("key suspend --hn-id 2");
    REQUIRE(comes_to_show("b", "key list", "suspended"));
    REQUIRE(comes_to_show("b", "recovery show", on("home", "recovery show")));
    members[0].kill();
    CHECK_HAS(refusal("key resume --hn-id 2"), "primary");
    CHECK_HAS(refusal("member promote"), "give the one that is meant");
    CHECK_HAS(afar("member promote " + members[1].address), "now the primary");
    CHECK(eventually([&] { return as("ops", "key resume --hn-id 2").status == 0; }));
    CHECK_HAS(afar("backup file"), "only with the recovery key");
}

} // namespace clhsm::test
