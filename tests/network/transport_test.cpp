// The module's own connections to a server: bundles, heartbeats, forks and bad frames.
#include "support/cores.h"
#include "support/shares.h"
#include "tests/network/group.h"

#include <sys/un.h>

#include <set>

namespace clhsm::test {
namespace {

// More than a server of this size gives connections to, so that the rest go in bundles.
std::size_t crowd() { return 8 * usable_cores() + 24; }

// An Init and its call. Gives the result in hex, or the code's name and the length that came back.
template <class Start, class Call>
std::string call_once(CK_SESSION_HANDLE handle, Start start, Call call, CK_MECHANISM mechanism, CK_OBJECT_HANDLE key,
                      ByteView input, CK_ULONG room) {
    Bytes output(room);
    CK_RV code = start(handle, &mechanism, key);
    if (code == CKR_OK) code = call(handle, input_pointer(input), input.size(), output.data(), &room);
    if (code == CKR_BUFFER_TOO_SMALL) start(handle, nullptr, key);
    if (code == CKR_OK) return to_hex(ByteView(output).first(room));
    return client::name_of_code(code) + (code == CKR_BUFFER_TOO_SMALL ? " " + std::to_string(room) : "");
}

// What each of the crowd's threads has got, in the order of its rounds.
std::vector<std::vector<std::string>> from_crowd(
    const Client& client, std::size_t rounds,
    const std::function<std::string(CK_SESSION_HANDLE, std::size_t thread, std::size_t round)>& call) {
    std::vector<std::vector<std::string>> results(crowd());
    on_threads(crowd(), crowd(), [&](std::size_t thread, std::size_t /*begin*/, std::size_t /*end*/) {
        const client::TokenSession own(client.module, 0);
        for (std::size_t round = 0; round < rounds; round++)
            results[thread].push_back(call(own.handle(), thread, round));
    });
    return results;
}

class RawConnection {
public:
    explicit RawConnection(const std::string& address) : socket_(socket(AF_UNIX, SOCK_STREAM, 0)) {
        sockaddr_un place{AF_UNIX, {}};
        address.copy(place.sun_path, sizeof place.sun_path - 1, std::strlen("unix:"));
        REQUIRE(connect(socket_, reinterpret_cast<const sockaddr*>(&place), sizeof place) == 0);
    }
    RawConnection(const RawConnection&) = delete;
    RawConnection& operator=(const RawConnection&) = delete;
    ~RawConnection() { close(socket_); }

    void send(ByteView bytes) const { ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL); }
    // All that arrives until the server closes it.
    std::string rest() const {
        shutdown(socket_, SHUT_WR);
        std::string all;
        std::array<char, 4096> piece{};
        for (ssize_t size = 0; (size = read(socket_, piece.data(), piece.size())) > 0;)
            all.append(piece.data(), static_cast<std::size_t>(size));
        return all;
    }

private:
    int socket_;
};

} // namespace

TEST_CASE_METHOD(Provisioned, "Calls that travel together each get the answer that they would get alone", "[network]") {
    const std::string metrics = loopback_address();
    const Daemon daemon(home, socket("a"), "--metrics " + metrics);
    const Client client(daemon.address, "timeout_ms = 120000");
    const CK_OBJECT_HANDLE gone = client.session.create(private_template(Scheme::profile_a));
    const std::array keys{client.key(1), client.key(2), client.session.create(private_template(Scheme::profile_a)),
                          gone};
    const auto decrypt = [&](CK_SESSION_HANDLE handle, std::size_t thread, std::size_t round) {
        const std::size_t key = thread % keys.size();
        Bytes suci =
            hex(examples_of(key == 1 ? Scheme::profile_b : Scheme::profile_a).scheme_outputs.at(thread / 4 % 2));
        if (round % 5 == 1) suci.back() ^= 1;
        if (round % 5 == 2) suci.resize(20);
        return call_once(handle, client.module->C_DecryptInit, client.module->C_Decrypt, plain(CKM_CLHSM_SUCI),
                         keys[key], suci, round % 5 == 3 ? 4 : 64);
    };
    REQUIRE(client.module->C_DestroyObject(client.session.handle(), gone) == CKR_OK);
    std::array<std::array<std::string, 5>, 8> alone;
    std::set<std::string> kinds;
    for (std::size_t thread = 0; thread < alone.size(); thread++) {
        for (std::size_t round = 0; round < 5; round++)
            kinds.insert(alone[thread][round] = decrypt(client.session.handle(), thread, round));
    }
    CHECK((kinds.contains(Client::msin) && kinds.contains("CKR_BUFFER_TOO_SMALL 5") && kinds.size() >= 7));

    const auto results = from_crowd(client, 20, [&](CK_SESSION_HANDLE handle, std::size_t thread, std::size_t round) {
        return decrypt(handle, thread, thread + round);
    });
    std::size_t good = 0;
    for (std::size_t thread = 0; thread < results.size(); thread++) {
        for (std::size_t round = 0; round < 20; round++) {
            CHECK(results[thread][round] == alone[thread % 8][(thread + round) % 5]);
            good += results[thread][round].starts_with("CKR") ? 0U : 1U;
        }
    }
    CHECK(metric(metrics, "clhsm_requests_total{function=\"OPERATE\",outcome=\"ok\"") ==
          static_cast<double>(good + 12));
    CHECK(metric(metrics, "clhsm_bundled_requests_total") > 0);
}

TEST_CASE_METHOD(Provisioned, "Vectors that travel together each keep their own SQN, and get their own RAND",
                 "[network]") {
    const Daemon daemon(home, socket("a"));
    const Client client(daemon.address, "timeout_ms = 120000");
    const CK_OBJECT_HANDLE storage = client.session.generate(CKM_AES_KEY_GEN, aes_template().flag(CKA_DECRYPT, false));
    Bytes wrapped = hex(call_once(client.session.handle(), client.module->C_EncryptInit, client.module->C_Encrypt,
                                  plain(CKM_AES_KWP), storage, Bytes(16, 7), 64));
    const auto vector = [&](CK_SESSION_HANDLE handle, std::size_t thread, ByteView rand) {
        Bytes op(16, static_cast<std::uint8_t>(thread % 3));
        CK_MILENAGE_SIGN_PARAMS parameters{0, wrapped.size(), wrapped.data(), op.size(), op.data(), 0, 0, {}, {}};
        parameters.sqn[5] = static_cast<std::uint8_t>(thread);
        return call_once(handle, client.module->C_SignInit, client.module->C_Sign, with(CKM_MILENAGE, parameters),
                         storage, rand, 128);
    };
    const auto results =
        from_crowd(client, 5, [&](CK_SESSION_HANDLE handle, std::size_t thread, std::size_t /*round*/) {
            return vector(handle, thread, {});
        });
    std::set<std::string> rands;
    for (std::size_t thread = 0; thread < results.size(); thread++) {
        for (const std::string& result : results[thread]) {
            REQUIRE(!result.starts_with("CKR"));
            CHECK(rands.insert(result.substr(0, 32)).second);
            CHECK(vector(client.session.handle(), thread, hex(result.substr(0, 32))) == result);
        }
    }
}

TEST_CASE_METHOD(Provisioned, "A server ends a connection whose frames are malformed, and serves the others",
                 "[network]") {
    const Daemon daemon(home, socket("a"), "--message-mib 2");
    const std::string preface = to_hex(bytes_of("clhsm/1\n"));
    const RawConnection silent(daemon.address);
    const RawConnection halfway(daemon.address);
    halfway.send(hex(preface + "0600"));
    const auto answer_to = [&](const std::string& bytes) {
        const RawConnection connection(daemon.address);
        connection.send(hex(bytes));
        return connection.rest();
    };
    const std::string welcome = answer_to(preface);
    REQUIRE(!welcome.empty());
    CHECK(answer_to(to_hex(bytes_of("clhsm/2\n"))).empty());

    // A frame's length, kind and number of parts, and then each part with its length. This part is a DESCRIBE.
    const std::string part = "020000000801";
    CHECK(answer_to(preface + "06000000" + "01000100" + part).size() > welcome.size());
    CHECK_HAS(answer_to(preface + "0c000000" + "01000200" + part + part), "the request must come alone");
    for (const std::string& frame :
         {"06000000" + ("01000000" + part), "06000000" + ("01000200" + part), "0c000000" + ("01000100" + part + part),
          "06000000" + ("03000100" + part), "06000000" + ("ffff0100" + part), "00003000" + ("01000100" + part),
          "ffffffff" + ("0100ffff" + part), std::string("0600000001000100ffffffff0801"),
          std::string("060000000200010002000000ffff"), std::string("06000000010001000200")}) {
        INFO(frame);
        CHECK(answer_to(preface + frame) == welcome);
    }
    const Client client(daemon.address);
    CHECK(Client::decrypt(client.session, client.key(1)) == Client::msin);
}

TEST_CASE_METHOD(Pair, "A member that is at work for longer than failover_ms is not given up", "[group]") {
    on("home", "partition policy --pace luna-5g");
    REQUIRE(comes_to_show("b", "partition policy", "luna-5g"));
    const Client client(servers, "failover_ms = 1500\ntimeout_ms = 120000");
    client::PackedColumn sucis; // which take 2.4 seconds at that pace
    for (int item = 0; item < 4000; item++) sucis.add(hex(host::suci_a_examples.scheme_outputs[0]));
    const client::Results results(client.session, CKF_DECRYPT, plain(CKM_CLHSM_SUCI), client.key(1), sucis, 0);
    CHECK(to_hex(results.at(3999)) == Client::msin);
    const std::string batches = "clhsm_requests_total{function=\"BATCH\",outcome=\"ok\"";
    CHECK(metric(metrics[0], batches) + metric(metrics[1], batches) == 1);
}

TEST_CASE_METHOD(Provisioned, "A child does not keep the sessions of a parent that has died", "[network]") {
    const std::string metrics = loopback_address();
    const Daemon daemon(home, socket("a"), "--metrics " + metrics);
    // The child lives until its input ends.
    const std::string command =
        "cd \"$SCRATCH\"; ASAN_OPTIONS=detect_leaks=0 CLHSM_HOME=afar CLHSM_SERVER=unix:a "
        "unruly-host \"$MODULE\" orphan >out";
    const Handle<FILE, pclose> child(popen(command.c_str(), "w")); // NOLINT(cert-env33-c): it is the test's own
    REQUIRE(eventually([&] { return read_file(directory.path() / "out") == "done\n"; }));
    CHECK(daemon.comes_to_log("detached"));
}

} // namespace clhsm::test
