// One server and its clients.
#include "clhsm/pdcp.h"
#include "tests/network/network.h"

#include <nlohmann/json.hpp>

#include <future>

namespace clhsm::test {
namespace {

std::string example_suci() {
    return "suci-0-274-012-678-1-1-" + std::string(host::suci_a_examples.scheme_outputs[0]) + "\n";
}

// In every readable mapping of a child's, forwards and backwards, by its middle, which clamping leaves alone.
bool has_in_memory(pid_t child, ByteView key) {
    const std::string forwards(text_of(key.subspan(8, 16)));
    const std::string backwards(forwards.rbegin(), forwards.rend());
    const std::string folder = "/proc/" + std::to_string(child);
    const int memory = open((folder + "/mem").c_str(), O_RDONLY);
    REQUIRE(memory >= 0);
    const ScopeExit release([&] { close(memory); });
    std::ifstream maps(folder + "/maps");
    std::string bytes;
    for (std::string line; std::getline(maps, line);) {
        char* rest = nullptr;
        const auto start = std::strtoull(line.c_str(), &rest, 16);
        const auto size = std::strtoull(rest + 1, &rest, 16) - start;
        if (rest[2] != 'w' || size > 1U << 30) continue; // the larger are a sanitizer's
        bytes.resize(size);
        if (pread(memory, bytes.data(), size, static_cast<off_t>(start)) <= 0) continue;
        for (const std::string& wanted : {forwards, backwards}) {
            if (memmem(bytes.data(), size, wanted.data(), wanted.size()) != nullptr) return true;
        }
    }
    return false;
}

} // namespace

TEST_CASE_METHOD(Provisioned, "An Init and its operation cost one round trip, and a wrong Init still fails",
                 "[network]") {
    const std::string metrics = loopback_address();
    const Daemon daemon(home, socket("a"), "--metrics " + metrics);
    const Client client(daemon.address);
    const CK_OBJECT_HANDLE key = client.key(1);
    REQUIRE(Client::decrypt(client.session, key) == Client::msin);
    const double before = metric(metrics, "clhsm_requests_total");
    for (int call = 0; call < 20; call++) CHECK(Client::decrypt(client.session, key) == Client::msin);
    CHECK(metric(metrics, "clhsm_requests_total") == before + 20);
    CHECK(metric(metrics, "clhsm_request_seconds_count{function=\"OPERATE\"") == 21);
    CHECK(eventually([&] { return metric(metrics, "clhsm_sessions ") == 1; }));

    // The same holds when each call has an IV of its own.
    const CK_OBJECT_HANDLE aes = client.session.generate(CKM_AES_KEY_GEN, aes_template());
    Bytes iv(12);
    for (iv[0] = 0; iv[0] < 5; iv[0]++) {
        CK_GCM_PARAMS parameters{iv.data(), iv.size(), 96, nullptr, 0, 128};
        CK_MECHANISM gcm = with(CKM_AES_GCM, parameters);
        REQUIRE(client.module->C_EncryptInit(client.session.handle(), &gcm, aes) == CKR_OK);
        REQUIRE(client.module->C_EncryptInit(client.session.handle(), nullptr, aes) == CKR_OK);
        parameters.ulTagBits = 7;
        CHECK(client.module->C_EncryptInit(client.session.handle(), &gcm, aes) == CKR_MECHANISM_PARAM_INVALID);
    }
    CHECK(metric(metrics, "clhsm_requests_total{function=\"CHECK\",outcome=\"ok\"") == 2);

    // Another process takes the key away.
    output_of("CLHSM_SERVER= CLHSM_HOME=home clhsm key delete --hn-id 1 --yes");
    CHECK(Client::decrypt(client.session, key) == "CKR_KEY_HANDLE_INVALID");
}

TEST_CASE_METHOD(Provisioned, "Sessions, logins and handles come back after the server has restarted", "[network]") {
    Daemon daemon(home, socket("a"));
    const Client client(daemon.address);
    const CK_OBJECT_HANDLE stored = client.key(1);
    const CK_OBJECT_HANDLE passing = client.session.create(private_template(Scheme::profile_a));
    const CK_OBJECT_HANDLE destroyed = client.session.create(private_template(Scheme::profile_a));
    REQUIRE(client.module->C_DestroyObject(client.session.handle(), destroyed) == CKR_OK);
    CK_MECHANISM digest = plain(CKM_SHA256);
    Bytes part(32);
    REQUIRE(client.module->C_DigestInit(client.session.handle(), &digest) == CKR_OK);
    REQUIRE(client.module->C_DigestUpdate(client.session.handle(), part.data(), 3) == CKR_OK);

    daemon.kill();
    daemon.start();
    CHECK(Client::decrypt(client.session, stored) == Client::msin);
    CHECK(Client::decrypt(client.session, passing) == Client::msin);
    CHECK(Client::decrypt(client.session, destroyed) == "CKR_KEY_HANDLE_INVALID");
    CHECK((client.key(2) != stored && client.session.create(public_template(Scheme::profile_a)) > destroyed));
    CHECK(client.session.find(Template().number(CKA_CLASS, CKO_PRIVATE_KEY).bytes(CKA_ID, Bytes{1})) ==
          std::vector{stored});
    // Its first part is lost, so it must not give a digest of the rest.
    CK_ULONG size = part.size();
    CHECK(client.module->C_DigestFinal(client.session.handle(), part.data(), &size) == CKR_OPERATION_NOT_INITIALIZED);

    // A new PIN ends the ticket, and no wrong PIN is counted for that.
    daemon.stop();
    output_of("CLHSM_SERVER= CLHSM_HOME=home CLHSM_NEW_PIN=another-pin clhsm pin set --role officer");
    daemon.start();
    CHECK(Client::decrypt(client.session, stored) == "CKR_USER_NOT_LOGGED_IN");
    CHECK((client.module.tokens().at(0).info.flags & CKF_USER_PIN_COUNT_LOW) == 0);
    client.session.login(CKU_USER, bytes_of("another-pin"));
    CHECK(Client::decrypt(client.session, client.key(1)) == Client::msin);
}

TEST_CASE_METHOD(Provisioned, "A long batch goes in parts, and each item keeps its place and its status", "[network]") {
    const Daemon daemon(home, socket("a"), "--message-mib 2 --queue-calls 2");
    const Client client(daemon.address);
    const CK_OBJECT_HANDLE key = client.session.create(secret_template(CKK_GENERIC_SECRET, Bytes(16, 1)));
    CLHSM_PACKET packet{};
    client::PackedColumn items;
    for (std::size_t item = 0; item < 9000; item++)
        items.add(Bytes(item == 5000 ? std::size_t{3} << 20 : item % 700, static_cast<std::uint8_t>(item)));
    const client::Results results(client.session, CKF_ENCRYPT, with(CKM_CLHSM_NEA0, packet), key, items, 3);
    std::size_t right = 0;
    for (std::size_t item = 0; item < items.count(); item++)
        right += results.status(item) == CKR_OK && same_bytes(results.at(item), items.at(item)) ? 1U : 0U;
    CHECK((right == 8999 && results.status(5000) == CKR_DATA_LEN_RANGE));

    // One call's data must fit a message, but a part's need not.
    Bytes data(std::size_t{5} << 20, 'a');
    Bytes digest(32);
    CK_ULONG size = digest.size();
    CK_MECHANISM sha256 = plain(CKM_SHA256);
    const CK_SESSION_HANDLE handle = client.session.handle();
    REQUIRE(client.module->C_DigestInit(handle, &sha256) == CKR_OK);
    CHECK(client.module->C_Digest(handle, data.data(), data.size(), digest.data(), &size) == CKR_DATA_LEN_RANGE);
    REQUIRE(client.module->C_DigestInit(handle, &sha256) == CKR_OK);
    CHECK(client.module->C_DigestUpdate(handle, data.data(), data.size()) == CKR_OK);
    CHECK(client.module->C_DigestFinal(handle, digest.data(), &size) == CKR_OK);
    CHECK(same_bytes(digest, emulator::digest_of({data})));
}

TEST_CASE_METHOD(Provisioned, "A client has only so many sessions, so much memory and so many wrong PINs",
                 "[network]") {
    const Daemon daemon(home, socket("a"), "--sessions 2 --memory-mib 1 --wrong-pins 2");
    const Client client(daemon.address);
    const Template large = Template().number(CKA_CLASS, CKO_DATA).bytes(CKA_VALUE, Bytes(600000));
    for (int turn = 0; turn < 2; turn++) { // closing gives all of it back
        const client::TokenSession second(client.module, 0);
        CHECK_HAS(thrown_by([&] { client::TokenSession third(client.module, 0); }), "CKR_SESSION_COUNT");
        second.create(large);
        second.create(large);
        CHECK_HAS(thrown_by([&] { second.create(large); }), "CKR_DEVICE_MEMORY");
    }
    const CK_OBJECT_HANDLE aes = client.session.generate(CKM_AES_KEY_GEN, aes_template());
    Bytes data(600000);
    CK_GCM_PARAMS parameters{data.data(), 12, 96, nullptr, 0, 128};
    CK_MECHANISM gcm = with(CKM_AES_GCM, parameters);
    REQUIRE(client.module->C_DecryptInit(client.session.handle(), &gcm, aes) == CKR_OK);
    for (const CK_RV expected : {CKR_OK, CKR_OK, CKR_DEVICE_MEMORY, CKR_OPERATION_NOT_INITIALIZED}) {
        CK_ULONG size = data.size();
        CHECK(client.module->C_DecryptUpdate(client.session.handle(), data.data(), size, data.data(), &size) ==
              expected);
    }

    client.module->C_Logout(client.session.handle());
    for (const char* code : {"CKR_PIN_INCORRECT", "CKR_PIN_INCORRECT", "wait up to a minute", "wait up to a minute"})
        CHECK_HAS(thrown_by([&] { client.session.login(CKU_USER, bytes_of("a guess")); }), code);
    CHECK_HAS(output_of("CLHSM_SERVER= CLHSM_HOME=home clhsm partition show"), "tries left: 8");
    CHECK(daemon.comes_to_log(R"("event":"refused","client":"local","guard":"login")"));
}

TEST_CASE_METHOD(Provisioned, "SIGTERM lets a running request end, and the log is JSON with no secret", "[network]") {
    output_of("clhsm partition policy --pace luna-5g");
    const std::string metrics = loopback_address();
    Daemon daemon(home, socket("a"), "--drain-seconds 120 --metrics " + metrics);
    {
        const Client client(daemon.address);
        client::PackedColumn sucis;
        for (int item = 0; item < 3000; item++) sucis.add(hex(host::suci_a_examples.scheme_outputs[0]));
        auto paced = std::async(std::launch::async, [&, key = client.key(1)] {
            return to_hex(client::Results(client.session, CKF_DECRYPT, plain(CKM_CLHSM_SUCI), key, sucis, 0).at(2999));
        });
        eventually([&] {
            return metric(metrics, "clhsm_queue_items") == 3000 ||
                   paced.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
        });
        daemon.stop();
        CHECK(paced.get() == Client::msin);

        const std::string log = daemon.log();
        std::vector<std::string> events;
        for (std::string_view rest = log; !rest.empty();)
            events.push_back(nlohmann::json::parse(take_until(rest, '\n'))["event"]);
        CHECK(events == std::vector<std::string>{"listening", "attached", "draining", "detached", "stopped"});
        CHECK((log.find(user_pin) == std::string::npos && log.find(Client::msin) == std::string::npos));
        daemon.start(); // for the client to close its session on
    }
    CHECK(output_of("clhsm partition show | grep -c '^decryptions  *3,\\?000$'") == "1\n");
}

TEST_CASE_METHOD(Provisioned, "A client's memory holds no private key, where the embedded module's does", "[network]") {
    const Daemon daemon(home, socket("a"));
    // The published keys are in the module anyway, for its self-test.
    const Bytes key = to_bytes(emulator::digest_of({bytes_of("a key for this test")}));
    output_of("clhsm key import --hn-id 9 --profile A -", to_hex(key));
    put("sucis", output_of("clhsm suci encrypt --hn-id 9 --mnc-digits 2", "imsi-001010000000001\n"));
    for (const std::string& server : {daemon.address, std::string()}) {
        const Setting chosen("CLHSM_SERVER", server);
        std::filesystem::remove(directory.path() / "out");
        // It has answered, and waits for more.
        const std::string command =
            "cd \"$SCRATCH\"; (cat sucis; cat) | sh -c 'echo $$ >pid; exec clhsm suci decrypt >out'";
        const Handle<FILE, pclose> child(popen(command.c_str(), "w")); // NOLINT(cert-env33-c): it is the test's own
        REQUIRE(eventually([&] { return read_file(directory.path() / "out") == "imsi-001010000000001\n"; }));
        CHECK(has_in_memory(std::stoi(read_file(directory.path() / "pid")), key) == server.empty());
    }
}

TEST_CASE_METHOD(Provisioned, "What stops a server or a client is said in one line", "[network]") {
    const Daemon daemon(home, socket("a"));
    CHECK(std::filesystem::status(directory.path() / "a").permissions() == std::filesystem::perms(0600));
    put("file", "precious");
    for (const auto& [command, reason] : std::vector<std::pair<std::string, std::string>>{
             {"clhsmd", "--listen is required"},
             {"clhsmd --listen unix:a", "another server is listening"},
             {"clhsmd --listen unix:file", "is no socket, and is left as it is"},
             {"clhsmd --listen 127.0.0.1:65536", "is neither unix:PATH nor HOST:PORT"},
             {"clhsmd --listen " + loopback_address(), "TCP needs"},
             {"CLHSM_SERVER=unix:absent clhsm key list", "absent' cannot be reached"},
             {"CLHSM_SERVER=127.0.0.1:1 clhsm key list", "TCP needs a certificate"},
             {"CLHSM_SERVER=127.0.0.1:1 CLHSM_CLIENT_CERT=file clhsm key list", "needs a key and two certificates"},
             {"CLHSM_SERVER=unix:a,127.0.0.1:1 clhsm key list", "all be on Unix sockets, or all on TCP"},
             {"CLHSM_SERVER=unix:a CLHSM_HOME=other clhsm partition list", "run it on the primary"}}) {
        const Outcome outcome = run(command);
        CHECK_HAS(outcome.err, reason);
        CHECK((outcome.status == 2 && std::count(outcome.err.begin(), outcome.err.end(), '\n') == 1));
    }
}

TEST_CASE_METHOD(Provisioned, "Programs work through the server that clhsm.toml names", "[network]") {
    const Daemon daemon(home, socket("a"));
    std::filesystem::create_directory(directory.path() / "other");
    put("other/clhsm.toml", "[client]\nservers = ['" + daemon.address + "']\n");
    CHECK(output_of("CLHSM_HOME=other clhsm suci decrypt", example_suci()) == "imsi-274012001002086\n");
    for (const char* outcome : {"Imported", "Already have"})
        CHECK_HAS(
            output_of("CLHSM_HOME=other clhsm key import --hn-id 8 --profile B -", host::suci_b_examples.private_key),
            outcome);
    CHECK(output_of("clhsm key public --hn-id 8") == output_of("clhsm key public --hn-id 2"));
    CHECK(run("CLHSM_HOME=other clhsm key import --hn-id 8 --profile A -", host::suci_a_examples.private_key).status ==
          2);

    // The benchmark leaves a server as it was.
    const std::string before = output_of("clhsm partition list && clhsm key list --all");
    CHECK_HAS(output_of("CLHSM_HOME=other clhsm-bench suci-a --stored --count 100 --runs 1 --json"),
              R"("checked":100)");
    CHECK_HAS(run("CLHSM_HOME=other clhsm-bench objects").err, "not through a server");
    CHECK(output_of("clhsm partition list && clhsm key list --all") == before);

    const std::string host =
        "ASAN_OPTIONS=detect_leaks=0 TSAN_OPTIONS=\"$TSAN_OPTIONS:die_after_fork=0\" CLHSM_HOME=other unruly-host "
        "\"$MODULE\" ";
    for (const char* scenario : {"exit", "dlclose", "atexit", "cleanup", "finalize-fork", "fork"})
        CHECK(output_of(host + scenario) == "done\n");
    CHECK(run("ldd \"$MODULE\" | grep -E 'grpc|protobuf'").out == std::string());
}

} // namespace clhsm::test
