#include "tests/clients/sidf/sidf.h"

#include <thread>

namespace clhsm::test {
namespace {

constexpr Scheme profile_a = Scheme::profile_a;
constexpr Scheme profile_b = Scheme::profile_b;

// The test keys under ids 0 and 255. The test has started the module, as a host that uses it too would have.
struct HomeNetworkToken : LoadedModule {
    CK_SLOT_ID slot = LoggedIn::prepare(home);
    Setting pin{"CLHSM_PIN", std::string(user_pin)};
    Setting real_module{"MODULE", client::bundled_module()};
    std::string plain =
        "pkcs11:?module-path=" + (client::bundled_module().parent_path() / "libplain-module.so").string();

    HomeNetworkToken() {
        const client::TokenSession session(module, slot);
        session.login(CKU_USER, bytes_of(user_pin));
        store_test_keys(session, CKK_EC_MONTGOMERY);
    }

    static Template key_with_id(Scheme profile, std::uint8_t id, ByteView value) {
        return client::stored_key(CKO_PRIVATE_KEY, profile, id).bytes(CKA_VALUE, value);
    }

    static void store_test_keys(const client::TokenSession& session, CK_KEY_TYPE x25519_type) {
        session.create(key_with_id(profile_a, 0, test_key(profile_a)).number(CKA_KEY_TYPE, x25519_type));
        session.create(key_with_id(profile_b, 255, test_key(profile_b)));
    }
};

struct SuciCase {
    std::string suci;
    clhsm_sidf_status status;
    std::string text; // all of a SUPI, or part of a reason
};

void add_random_cases(std::vector<SuciCase>& cases, Scheme profile, unsigned id) {
    reference::Random random(id); // NOLINT(cert-msc51-cpp): seeded on purpose
    reference::Suci sim(profile, test_key(profile));
    for (int round = 0; round < 40; round++) {
        const client::Supi supi = client::parse_supi("274012" + std::to_string(random() % 1000000000), 3);
        const Bytes output = sim.conceal(reference::random_bytes(random, 32), client::to_plaintext(supi));
        cases.push_back({suci_with(profile, id, to_hex(output)), CLHSM_SIDF_OK, client::format_supi(supi)});
    }
    // A shared secret that starts with a zero byte, which a module may leave out.
    Bytes output;
    do {
        output = sim.conceal(reference::random_bytes(random, 32), hex("f1"));
    } while (sim.agree(ByteView(output).first(output.size() - 9)).value().front() != 0);
    cases.push_back({suci_with(profile, id, to_hex(output)), CLHSM_SIDF_OK, "imsi-2740121"});

    for (const std::size_t size : {17U, 4096U}) {
        const std::string name(size, 'n');
        cases.push_back({"suci-1-a-b.org-0-" + std::to_string(static_cast<int>(profile)) + "-" + std::to_string(id) +
                             "-" + to_hex(sim.conceal(Bytes(32, 7), bytes_of(name))),
                         CLHSM_SIDF_OK, "nai-" + name + "@a-b.org"});
    }
    const auto add = [&](const std::string& text, clhsm_sidf_status status, const char* reason) {
        cases.push_back({suci_with(profile, id, text), status, reason});
    };
    const std::string example(examples_of(profile).scheme_outputs[0]);
    add(to_hex(sim.conceal(Bytes(32, 7), hex("abcdef"))), CLHSM_SIDF_BAD_IDENTITY, "not an MSIN");
    add(to_hex(sim.conceal(Bytes(32, 7), {})), CLHSM_SIDF_BAD_IDENTITY, "not an MSIN");
    add(to_hex(sim.conceal(Bytes(32, 7), Bytes(4097))), CLHSM_SIDF_MALFORMED, "over 4,096 bytes");
    add(example + "00", CLHSM_SIDF_BAD_MAC, "wrong MAC");
    add(example.substr(0, 78), CLHSM_SIDF_MALFORMED, "too short");
}

std::vector<SuciCase> suci_cases() {
    const std::string a(host::suci_a_examples.scheme_outputs[0]);
    const std::string supi(example_supi);
    const std::string tail(std::size_t{2} * (5 + 8), '0');
    reference::Suci sim(profile_b, test_key(profile_b));
    const Bytes long_point = reference::public_key(profile_b, Bytes(32, 9));
    const std::string long_output =
        to_hex(long_point) + to_hex(sim.conceal(Bytes(32, 9), hex("00012080f6"))).substr(66);
    std::vector<SuciCase> cases{
        {published_suci(profile_a, 0), CLHSM_SIDF_OK, supi},
        {published_suci(profile_b, 255), CLHSM_SIDF_OK, supi},
        {suci_with(profile_b, 255, long_output), CLHSM_SIDF_OK, supi},
        {"type0.rid678.schid1.hnkey0.ecckey" + a.substr(0, 64) + ".cip" + a.substr(64, 10) + ".mac" + a.substr(74) +
             "@5gc.mnc012.mcc274.3gppnetwork.org",
         CLHSM_SIDF_AMBIGUOUS_MNC, "MNC"},
        {"suci-0-208-93-0-0-0-00007487", CLHSM_SIDF_OK, "imsi-2089300007487"},
        {published_suci(profile_a, 30), CLHSM_SIDF_UNKNOWN_KEY, "unknown key id 30"},
        {published_suci(profile_b, 0), CLHSM_SIDF_OTHER_PROFILE, "key id 0 is a profile A key"},
        {"suci-0-274-012-0-14-0-" + a, CLHSM_SIDF_UNKNOWN_SCHEME, "unsupported protection scheme"},
        {"", CLHSM_SIDF_MALFORMED, "not a SUCI"},
        {"suci-1-a.org-0-0-0-" + std::string(4097, 'n'), CLHSM_SIDF_MALFORMED, "over 4,096 bytes"},
        {std::string(CLHSM_SIDF_MAX_SUCI + 1, 's'), CLHSM_SIDF_MALFORMED, "too long"}};
    for (const std::string& point :
         {std::string(64, '0'), "01" + std::string(60, '0') + "80", "ee" + std::string(60, 'f') + "7f",
          std::string("e0eb7a7c3b41b8ae1656e3faf19fc46ada098deb9c32b1fd866205165f49b800"),
          std::string("5f9c95bca3508c24b1d0b1559c83ef5b04445cc4581c8e86d8224eddd09f1157")})
        cases.push_back({suci_with(profile_a, 0, point + tail), CLHSM_SIDF_BAD_POINT, "invalid ephemeral"});
    for (const std::string& point : {"02" + std::string(62, '0') + "01", "04" + std::string(128, '1'),
                                     "06" + to_hex(long_point).substr(2), std::string(66, '0')})
        cases.push_back({suci_with(profile_b, 255, point + tail), CLHSM_SIDF_BAD_POINT, "invalid ephemeral"});
    add_random_cases(cases, profile_a, 0);
    add_random_cases(cases, profile_b, 255);
    return cases;
}

void check_suci_cases(const Sidf& sidf) {
    static const std::vector<SuciCase> cases = suci_cases();
    std::vector<std::string> sucis;
    sucis.reserve(cases.size());
    for (const SuciCase& one : cases) sucis.push_back(one.suci);
    const std::vector<SidfAnswer> answers = sidf.all(sucis);
    for (std::size_t i = 0; i < cases.size(); i++) {
        INFO(sucis[i].substr(0, 200));
        CHECK(answers[i].status == cases[i].status);
        if (cases[i].status == CLHSM_SIDF_OK) CHECK(answers[i].text == cases[i].text);
        CHECK_HAS(answers[i].text, cases[i].text);
        CHECK((sidf.one(sucis[i]) == answers[i]));
    }
}

// Threads that de-conceal for as long as this lives.
class Traffic {
public:
    Traffic(const Sidf& sidf, const std::string& suci) {
        for (std::size_t thread = 0; thread < 6; thread++) {
            threads_.emplace_back(
                [this, &sidf, sucis = std::vector(1 + thread * 3, suci)](const std::stop_token& stop) {
                    while (!stop.stop_requested()) {
                        for (const SidfAnswer& answer : sidf.all(sucis)) {
                            const std::lock_guard lock(mutex_);
                            if (answer.text != example_supi) fault_ = answer.text;
                        }
                        batches_++;
                    }
                });
        }
    }

    std::string fault_after_a_while() {
        for (const std::size_t goal = batches_ + 2 * threads_.size(); batches_ < goal;) std::this_thread::yield();
        const std::lock_guard lock(mutex_);
        return fault_;
    }

private:
    std::mutex mutex_;
    std::string fault_;
    std::atomic<std::size_t> batches_{0};
    std::vector<std::jthread> threads_;
};

} // namespace

TEST_CASE_METHOD(HomeNetworkToken, "Every route gives the same answers, in a mixed batch and one by one", "[sidf]") {
    for (const auto& [uri, route] : {std::pair<std::string, std::string>("pkcs11:", "batch"),
                                     {"pkcs11:token=test?module-name=clhsm&x-route=ecdh", "ecdh"},
                                     {plain, "ecies"}}) {
        INFO(route);
        const Sidf sidf(uri);
        CHECK(sidf.connect().text == route);
        CHECK(Sidf::answer_of(clhsm_sidf_warm_up, sidf.get()).status == CLHSM_SIDF_OK);
        check_suci_cases(sidf);
    }
}

TEST_CASE_METHOD(EmptyHome, "SoftHSM2 gives those answers too, through CKM_ECDH1_DERIVE", "[softhsm]") {
    const std::filesystem::path library = "/usr/lib/softhsm/libsofthsm2.so";
    if (!exists(library)) SKIP_TEST("SoftHSM2 is not installed");
    create_directory(home);
    write_file(directory.path() / "softhsm2.conf", "directories.tokendir = " + home.string() + "\n");
    write_file(directory.path() / "pin file", "\xef\xbb\xbf" + std::string(user_pin) + "\r\n");
    const Setting configuration("SOFTHSM2_CONF", directory.path() / "softhsm2.conf");
    {
        const client::Module softhsm(library);
        const CK_SLOT_ID slot = initialize_token(softhsm, "soft core", bytes_of(so_pin));
        set_user_pin(softhsm, slot, bytes_of(so_pin), bytes_of(user_pin));
        const client::TokenSession session(softhsm, slot);
        session.login(CKU_USER, bytes_of(user_pin));
        HomeNetworkToken::store_test_keys(session, CKK_EC_EDWARDS);
    }
    const Sidf sidf("pkcs11:token=soft%20core?module-path=" + library.string() +
                    "&pin-source=file:" + directory.path().string() + "/pin%20file");
    CHECK(sidf.connect().text == "ecdh");
    check_suci_cases(sidf);

    Traffic traffic(sidf, published_suci(profile_b, 255));
    CHECK(traffic.fault_after_a_while() == std::string());
}

TEST_CASE_METHOD(HomeNetworkToken, "Keys come and go under load, and no request fails", "[sidf]") {
    const client::TokenSession session(module, slot);
    session.login(CKU_USER, bytes_of(user_pin));
    const auto retire = [&](CK_OBJECT_HANDLE key) {
        REQUIRE(module->C_DestroyObject(session.handle(), key) == CKR_OK);
    };
    for (const std::string& uri : {std::string("pkcs11:"), plain, plain + "&x-route=ecdh"}) {
        INFO(uri);
        const Sidf sidf(uri);
        CK_OBJECT_HANDLE busy = session.create(key_with_id(profile_a, 1, test_key(profile_a)));
        {
            Traffic traffic(sidf, published_suci(profile_a, 1));
            for (std::uint8_t round = 1; round <= 8; round++) {
                CHECK(sidf.one(published_suci(profile_b, 2)).status == CLHSM_SIDF_UNKNOWN_KEY);
                const CK_OBJECT_HANDLE added = session.create(key_with_id(profile_b, 2, test_key(profile_b)));
                CHECK(sidf.one(published_suci(profile_b, 2)).text == example_supi);
                retire(added);

                // A second key under the busy id, and then the busy key itself replaced by a copy.
                const CK_OBJECT_HANDLE second = session.create(key_with_id(profile_a, 1, Bytes(32, round)));
                const Bytes output = reference::Suci(profile_a, Bytes(32, round)).conceal(Bytes(32, 3), hex("21"));
                CHECK(sidf.one(suci_with(profile_a, 1, to_hex(output))).text == "imsi-27401212");
                retire(std::exchange(busy, session.create(key_with_id(profile_a, 1, test_key(profile_a)))));
                CHECK(traffic.fault_after_a_while() == std::string());
                retire(second);
                CHECK(sidf.one(suci_with(profile_a, 1, to_hex(output))).status == CLHSM_SIDF_BAD_MAC);
            }
        }
        retire(busy);
    }
}

TEST_CASE_METHOD(HomeNetworkToken, "A key that may not decrypt fails its own items alone", "[sidf]") {
    const client::TokenSession session(module, slot);
    session.login(CKU_USER, bytes_of(user_pin));
    session.create(key_with_id(profile_a, 1, test_key(profile_a)).flag(CKA_DECRYPT, false).flag(CKA_DERIVE, false));
    for (const std::string& uri : {std::string("pkcs11:"), plain, plain + "&x-route=ecdh"}) {
        const std::vector<SidfAnswer> answers =
            Sidf(uri).all({published_suci(profile_a, 1), published_suci(profile_a, 0)});
        CHECK(answers[0].status == CLHSM_SIDF_FORBIDDEN_KEY);
        CHECK_HAS(answers[0].text, uri.ends_with("ecdh") ? "CKA_DERIVE" : "CKA_DECRYPT");
        CHECK(answers[1].text == example_supi);
    }
}

TEST_CASE_METHOD(HomeNetworkToken, "A lost session or login comes back under load, and no request fails", "[sidf]") {
    const std::array<std::function<void()>, 2> losses{
        [&] { module->C_CloseAllSessions(slot); },
        [&] { module->C_Logout(client::TokenSession(module, slot).handle()); }};
    for (const std::string& uri : {std::string("pkcs11:"), plain, plain + "&x-route=ecdh"}) {
        INFO(uri);
        const Sidf sidf(uri);
        Traffic traffic(sidf, published_suci(profile_a, 0));
        for (std::size_t round = 0; round < 8; round++) {
            CHECK(traffic.fault_after_a_while() == std::string());
            losses.at(round % losses.size())();
        }
        CHECK(traffic.fault_after_a_while() == std::string());
    }
}

TEST_CASE_METHOD(HomeNetworkToken, "Two handles outlive a C_Finalize, and each other", "[sidf]") {
    std::optional<Sidf> first("pkcs11:");
    const Sidf second("pkcs11:?x-route=ecies");
    for (int round = 0; round < 3; round++) {
        CHECK(first->one(published_suci(profile_a, 0)).text == example_supi);
        CHECK(second.one(published_suci(profile_b, 255)).text == example_supi);
        REQUIRE(module->C_Finalize(nullptr) == CKR_OK);
    }
    CHECK(first->connect().status == CLHSM_SIDF_OK);
    first.reset();
    CHECK(second.one(published_suci(profile_b, 255)).text == example_supi);
}

TEST_CASE_METHOD(HomeNetworkToken, "Threads take turns on a token with few sessions", "[sidf]") {
    const Setting limit("PLAIN_MODULE_SESSIONS", "2");
    const Sidf sidf(plain);
    CHECK(Traffic(sidf, published_suci(profile_a, 0)).fault_after_a_while() == std::string());
}

TEST_CASE_METHOD(HomeNetworkToken, "A wrong PIN is tried once, and a batch can be run again once it is put right",
                 "[sidf]") {
    const std::filesystem::path file = directory.path() / "pin";
    write_file(file, "stale pin\n");
    const Sidf sidf("pkcs11:?pin-source=" + file.string());
    const Handle<clhsm_sidf_batch, clhsm_sidf_batch_free> batch(clhsm_sidf_batch_new(sidf.get()));
    for (const std::string& suci : {published_suci(profile_a, 0), std::string("suci-0-208-93-0-0-0-7")})
        clhsm_sidf_batch_add(batch.get(), CLHSM_SIDF_TEXT, suci.data(), suci.size());
    const auto status_of = [&](std::size_t item) {
        return clhsm_sidf_batch_answer(batch.get(), item, nullptr, nullptr);
    };
    CHECK(status_of(0) == CLHSM_SIDF_BAD_CALL);

    const auto run_until = [&](const std::string& text) {
        SidfAnswer answer;
        for (int turn = 0; turn < 3000; turn++, std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
            answer = Sidf::answer_of(clhsm_sidf_batch_run, batch.get());
            if (text.empty() ? answer.text.empty() : answer.text.find(text) != std::string::npos) break;
        }
        return answer;
    };
    const SidfAnswer refusal = run_until("not tried again");
    CHECK(refusal.status == CLHSM_SIDF_PIN_REFUSED);
    CHECK(refusal.text.find("stale") == std::string::npos);
    CHECK((status_of(0) == CLHSM_SIDF_PIN_REFUSED && status_of(1) == CLHSM_SIDF_OK));
    emulator::Store stored(home);
    CHECK(emulator::Store::Transaction(stored, emulator::Store::Access::read)
              .partition(slot)
              ->roles.at(CKU_USER)
              .failures == 1);

    write_file(file, user_pin);
    CHECK(run_until("").status == CLHSM_SIDF_OK);
    CHECK(status_of(0) == CLHSM_SIDF_OK);
    CHECK(status_of(2) == CLHSM_SIDF_BAD_CALL);
}

TEST_CASE_METHOD(HomeNetworkToken, "A URI that leads nowhere says why, and never shows its PIN", "[sidf]") {
    clhsm_sidf* made = nullptr;
    for (const auto& [uri, reason] : {std::pair("file:///hunter2", "no PKCS#11 URI"),
                                      {"pkcs11:tokn=test?pin-value=hunter2", "unknown attribute"},
                                      {"pkcs11:token=%zz?pin-value=hunter2", "no PKCS#11 URI"},
                                      {"pkcs11:id=%01", "no object"},
                                      {"pkcs11:?x-role=hunter2", "x-role"},
                                      {"pkcs11:?x-route=fast", "x-route"},
                                      {"pkcs11:?x-mnc-digits=4", "x-mnc-digits"}}) {
        const SidfAnswer answer = Sidf::answer_of(clhsm_sidf_new, uri, nullptr, 0U, &made);
        CHECK((answer.status == CLHSM_SIDF_BAD_CALL && made == nullptr));
        CHECK_HAS(answer.text, reason);
        CHECK(answer.text.find("hunter2") == std::string::npos);
    }
    const Setting no_pin("CLHSM_PIN", "");
    for (const auto& [uri, reason] : {std::pair<std::string, std::string>("pkcs11:token=other", "one of 'test'"),
                                      {"pkcs11:slot-id=9", "no token matches"},
                                      {"pkcs11:library-manufacturer=other", "does not match"},
                                      {"pkcs11:?module-path=/nonexistent.so", "cannot load"},
                                      {"pkcs11:", "needs a PIN"},
                                      {"pkcs11:?pin-source=hunter2", "No such file"},
                                      {"pkcs11:?pin-source=/dev/zero", "too large"},
                                      {plain + "&x-route=batch&pin-value=user's%20pin", "does not offer"}}) {
        const Sidf sidf(uri);
        const SidfAnswer answer = sidf.one(published_suci(profile_a, 0));
        CHECK(answer.status == CLHSM_SIDF_UNAVAILABLE);
        CHECK_HAS(answer.text, reason);
        CHECK(answer.text.find("hunter2") == std::string::npos);
        CHECK(sidf.one("suci-0-208-93-0-0-0-00007487").status == CLHSM_SIDF_OK);
    }
    CHECK(Sidf("pkcs11:?x-role=user&pin-value=crypto%20user's%20pin").one(published_suci(profile_a, 0)).text ==
          example_supi);
}

TEST_CASE_METHOD(HomeNetworkToken, "A SUPI is never cut to fit, and null pointers are refused", "[sidf]") {
    const Sidf sidf("pkcs11:");
    const Bytes identity = hex("0172241076f80100" + std::string(host::suci_a_examples.scheme_outputs[0]));
    std::string text(example_supi.size() + 1, '?');
    const auto call = [&](std::size_t room) {
        return clhsm_sidf_deconceal(sidf.get(), CLHSM_SIDF_MOBILE_IDENTITY, identity.data(), identity.size(),
                                    text.data(), room);
    };
    CHECK(call(text.size() - 1) == CLHSM_SIDF_BAD_CALL);
    CHECK((text.starts_with("no room") && text.back() == '?'));
    CHECK(call(text.size()) == CLHSM_SIDF_OK);
    CHECK(text == std::string(example_supi) + '\0');

    CHECK(clhsm_sidf_new(nullptr, nullptr, 0, nullptr, nullptr, 0) == CLHSM_SIDF_BAD_CALL);
    CHECK(clhsm_sidf_connect(nullptr, nullptr, 0) == CLHSM_SIDF_BAD_CALL);
    CHECK(clhsm_sidf_deconceal(sidf.get(), CLHSM_SIDF_TEXT, nullptr, 1, nullptr, 0) == CLHSM_SIDF_BAD_CALL);
    CHECK(clhsm_sidf_batch_new(nullptr) == nullptr);
    CHECK(clhsm_sidf_batch_add(nullptr, CLHSM_SIDF_TEXT, "", 0) == CLHSM_SIDF_BAD_CALL);
    CHECK(clhsm_sidf_batch_run(nullptr, nullptr, 0) == CLHSM_SIDF_BAD_CALL);
}

} // namespace clhsm::test
