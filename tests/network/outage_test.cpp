// What goes wrong around a server: its store, its log and its metrics. Each shows in its health, and hangs no one.
#include "emulator/hsm.h"
#include "tests/network/group.h"

#include <poll.h>

namespace clhsm::test {
namespace {

// Another process, which has stopped in the middle of a write.
class PausedWriter {
public:
    PausedWriter(const std::filesystem::path& home, const char* begin) : database_(home / "store.db") {
        database_.set_patience(std::chrono::minutes(1));
        database_.script(begin);
    }

private:
    emulator::Database database_;
};

} // namespace

TEST_CASE_METHOD(Provisioned, "Keys work while a paused writer holds the store, and other calls end", "[group]") {
    const char* begin = GENERATE("BEGIN EXCLUSIVE", "BEGIN IMMEDIATE");
    const std::string metrics = loopback_address();
    const Daemon daemon(home, socket("a"), "--metrics " + metrics);
    const Client client(daemon.address, "timeout_ms = 3000");
    const CK_OBJECT_HANDLE key = client.key(1);
    const CK_OBJECT_HANDLE aes = client.session.generate(CKM_AES_KEY_GEN, aes_template().flag(CKA_TOKEN, true));
    const auto decrypt_block = [&] {
        CK_MECHANISM ecb = plain(CKM_AES_ECB);
        Bytes block(16);
        CK_ULONG size = block.size();
        const CK_RV code = client.module->C_DecryptInit(client.session.handle(), &ecb, aes);
        return code != CKR_OK
                   ? code
                   : client.module->C_Decrypt(client.session.handle(), block.data(), size, block.data(), &size);
    };
    {
        const PausedWriter writer(home, begin);
        // So that it looks changed, as it does once the writer has begun to commit.
        std::filesystem::last_write_time(store, std::filesystem::file_time_type::clock::now());
        for (int turn = 0; turn < 2; turn++) {
            CHECK(Client::decrypt(client.session, key) == Client::msin);
            CHECK(decrypt_block() == CKR_OK);
            CHECK(comes_to_state(metrics, "store-locked"));
        }
        CHECK(client.key(1) == key);
        CHECK_HAS(thrown_by([&] { client::generate_key(client.session, 3, Scheme::profile_a); }),
                  "locked by another process");
        CHECK(daemon.comes_to_log("store-locked"));
    }
    CHECK(comes_to_state(metrics, "serving"));
    client::generate_key(client.session, 3, Scheme::profile_a);
}

TEST_CASE_METHOD(Provisioned, "A key that another process has destroyed fails at the very next call", "[group]") {
    const Daemon daemon(home, socket("a"));
    const Client client(daemon.address);
    emulator::Hsm other(home, {});
    const std::shared_ptr<emulator::Session> session = other.session(other.open_session(0, true));
    session->partition().login(CKU_USER, bytes_of(user_pin));
    emulator::PartitionObjects& objects = session->partition().objects();
    for (int turn = 0; turn < 100; turn++) {
        const CK_OBJECT_HANDLE key = client.session.create(private_template(Scheme::profile_a).flag(CKA_TOKEN, true));
        REQUIRE(Client::decrypt(client.session, key) == Client::msin);
        objects.destroy(session->caller(), objects.search({}).back());
        REQUIRE(Client::decrypt(client.session, key) == "CKR_KEY_HANDLE_INVALID");
    }
}

TEST_CASE_METHOD(Pair, "Clients leave a member whose store is locked or cut short", "[group]") {
    const Client client(servers, "timeout_ms = 60000");
    const CK_OBJECT_HANDLE key = client.key(1);
    const auto has_moved_to = [&](std::size_t member) {
        return eventually([&] {
            CHECK(Client::decrypt(client.session, key) == Client::msin);
            client.module->C_GenerateRandom(client.session.handle(), Bytes(1).data(), 1);
            return metric(metrics[member], "clhsm_applications") == 1 &&
                   metric(metrics[1 - member], "clhsm_applications") == 0;
        });
    };
    {
        const PausedWriter writer(members[0].home, "BEGIN EXCLUSIVE");
        CHECK(client::find_keys(client.session, CKO_PRIVATE_KEY, 9).empty());
        CHECK((comes_to_state(metrics[0], "store-locked") && has_moved_to(1)));
        CHECK_HAS(through(servers, "key list"), "home-network key 2");
    }
    REQUIRE(comes_into_step());
    output_of("truncate -s 5000 b/store.db");
    CHECK((comes_to_state(metrics[1], "store-damaged") && members[1].comes_to_log("is damaged")));
    CHECK(eventually([&] { return thrown_by([&] { client.key(1); }).empty(); }));
    CHECK(has_moved_to(0));
}

TEST_CASE_METHOD(Provisioned, "A call to a server that has stopped ends at the timeout", "[group]") {
    const Daemon daemon(home, socket("a"));
    const Client client(daemon.address, "timeout_ms = 3000");
    const CK_OBJECT_HANDLE key = client.key(1);
    REQUIRE(Client::decrypt(client.session, key) == Client::msin);
    daemon.pause();
    CHECK(Client::decrypt(client.session, key) == "CKR_DEVICE_ERROR");
    CHECK_HAS(thrown_by([&] { client.key(1); }), "within timeout_ms");
    daemon.resume();
    CHECK(Client::decrypt(client.session, key) == Client::msin);
}

TEST_CASE_METHOD(Provisioned, "A log that no one reads stops neither clients nor SIGTERM", "[group]") {
    const std::string metrics = loopback_address();
    output_of("mkfifo log");
    const int pipe = open((directory.path() / "log").c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC);
    const ScopeExit release([&] { close(pipe); });
    while (write(pipe, "\n", 1) == 1) {
    }
    output_of("(CLHSM_LOG=1 clhsmd --listen unix:a --metrics " + metrics +
              " 2>log & echo $! >pid; wait $!; echo $? >status) >/dev/null 2>&1 &");
    REQUIRE(eventually([&] { return std::filesystem::exists(directory.path() / "a"); }));
    {
        const ScopeExit stop([&] { run("kill $(cat pid)"); });
        const Client client(socket("a"));
        client.module->C_Logout(client.session.handle());
        CHECK(eventually([&] {
            client.module->C_Login(client.session.handle(), CKU_USER, nullptr, 0); // each refusal is a line
            return metric(metrics, "clhsm_log_lines_left_out_total") > 0 && metric(metrics, "clhsm_log_stuck") == 1;
        }));
        CHECK(client.module.tokens().size() == 2);
    }
    CHECK(eventually([&] { return read_file(directory.path() / "status") == "0\n"; }));
}

TEST_CASE_METHOD(Provisioned, "Idle connections do not keep the metrics from a reader", "[group]") {
    const std::string metrics = loopback_address();
    const Daemon daemon(home, socket("a"), "--metrics " + metrics);
    CHECK(eventually([&] {
        std::vector<pollfd> idle;
        while (idle.size() < 40) idle.push_back({connect_to(metrics), POLLIN, 0});
        const bool comes_first = metric(metrics, "clhsm_serving") == 1 && poll(idle.data(), idle.size(), 0) == 0;
        CHECK(eventually([&] { return poll(idle.data(), idle.size(), 0) == 40; })); // the server has hung up
        for (const pollfd& one : idle) close(one.fd);
        return comes_first;
    }));
}

TEST_CASE_METHOD(Shell, "A server on a home with no partition says so, and is out of the rotation until it has one",
                 "[group]") {
    const std::string metrics = loopback_address();
    const Daemon daemon(directory.path() / "mistyped", "unix:" + (directory.path() / "a").string(),
                        "--metrics " + metrics);
    CHECK(comes_to_state(metrics, "empty"));
    CHECK_HAS(daemon.log(), "mistyped' has no partition");
    output_of("CLHSM_SERVER=unix:a clhsm init --label core");
    CHECK(comes_to_state(metrics, "serving"));
}

} // namespace clhsm::test
