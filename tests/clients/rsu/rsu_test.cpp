#include "tests/clients/rsu/rsu.h"

#include "clients/rsu/format/frames.h"
#include "clients/rsu/verifying/signer_cache.h"

#include <future>

namespace clhsm::test {
namespace {

Heard message_from(const traffic::Holder& holder, bool with_certificate, clhsm_rsu_verdict verdict = CLHSM_RSU_VALID) {
    clhsm_rsu_signing signing{};
    signing.psid = traffic::usual_psids[0];
    signing.time = a_morning + (with_certificate ? 0 : 1); // or it would be a replay
    return {holder.sign_message(rsu::to_be_signed_data(signing), with_certificate, false), a_morning, verdict};
}

} // namespace

TEST_CASE_METHOD(EmptyHome, "Verdicts do not depend on how the messages are cut into calls", "[rsu]") {
    for (const bool is_implicit : {false, true}) {
        traffic::Traffic road({.vehicles = 40,
                               .pseudonym_seconds = 4,
                               .forged_share = 0.1,
                               .is_implicit = is_implicit,
                               .start = a_morning});
        std::vector<Heard> all = road.next(2400);
        CHECK((Unit(road.pki()).verify(all) == verdicts_of(all)));

        // Out of order, some come before their certificates.
        all.resize(300);
        std::shuffle(all.begin(), all.end(), reference::Random(3)); // NOLINT(cert-msc51-cpp): seeded on purpose
        const Verdicts one_by_one = Unit(road.pki()).verify(all, 1);
        CHECK(std::count(one_by_one.begin(), one_by_one.end(), CLHSM_RSU_UNKNOWN_SIGNER) > 20);
        for (const std::size_t at_once : {7U, 300U}) CHECK((Unit(road.pki()).verify(all, at_once) == one_by_one));
    }
}

TEST_CASE_METHOD(EmptyHome, "All four curves go in one call, also to a module with no batches", "[rsu]") {
    LoggedIn::prepare(home);
    const Setting real_module("MODULE", client::bundled_module());
    const std::string plain =
        "pkcs11:?module-path=" + (client::bundled_module().parent_path() / "libplain-module.so").string();
    std::vector<Heard> all;
    std::vector<traffic::Traffic> roads;
    using rsu::Curve;
    for (const auto& [curve, is_implicit] : {std::pair(Curve::p256, false),
                                             {Curve::p256, true},
                                             {Curve::brainpool256, true},
                                             {Curve::brainpool384, false},
                                             {Curve::p384, false}}) {
        roads.emplace_back(traffic::Road{
            .vehicles = 2, .forged_share = 0.3, .is_implicit = is_implicit, .curve = curve, .start = a_morning});
        for (const Heard& heard : roads.back().next(16)) all.push_back(heard);
    }
    for (const char* uri : {"pkcs11:", plain.c_str()}) {
        clhsm_rsu_options options{};
        options.uri = uri;
        const Unit unit(roads.front().pki(), options);
        for (const traffic::Traffic& road : roads) {
            const Bytes& authority = road.pki().authority().certificate;
            clhsm_rsu_trust(unit.get(), authority.data(), authority.size(), nullptr, 0);
        }
        CHECK((unit.verify(all) == verdicts_of(all)));
    }
}

TEST_CASE_METHOD(EmptyHome, "A flood of forged certificates pushes out no known signer", "[rsu]") {
    const traffic::Validity week{a_morning - 1000000, 168};
    const traffic::TestPki pki(rsu::Curve::p256, week);
    const traffic::TestPki impostor = pki.impostor();
    for (const int signature_only : {0, 1}) {
        clhsm_rsu_options options{};
        options.max_signers = 8;
        options.signature_only = signature_only;
        const Unit unit(pki, options);
        const traffic::Holder known = pki.issue(false, week);
        std::vector<Heard> all{message_from(known, true)};
        std::vector<traffic::Holder> forged;
        for (int i = 0; i < 200; i++) {
            const bool is_implicit = i % 2 == 0;
            // With no chain to check, a forger's own key is as good as any.
            const auto verdict = is_implicit           ? CLHSM_RSU_BAD_SIGNATURE
                                 : signature_only != 0 ? CLHSM_RSU_VALID
                                                       : CLHSM_RSU_UNTRUSTED;
            all.push_back(message_from(forged.emplace_back(impostor.issue(is_implicit, week)), true, verdict));
        }
        CHECK((unit.verify(all, 50) == verdicts_of(all)));

        all = {message_from(known, false)};
        for (const traffic::Holder& holder : forged) all.push_back(message_from(holder, false));
        const Verdicts after = unit.verify(all);
        CHECK(after.front() == CLHSM_RSU_VALID);
        CHECK(std::count(after.begin(), after.end(), CLHSM_RSU_UNKNOWN_SIGNER) ==
              (signature_only != 0 ? 200 - 7 - 2 : 200));
    }
}

TEST_CASE("A signer is evicted only after five silent minutes", "[rsu]") {
    const traffic::Validity week{a_morning, 168};
    const traffic::TestPki pki(rsu::Curve::p256, week);
    rsu::SignerCache cache(2);
    const auto add = [&](std::uint32_t now) {
        const Bytes certificate = pki.issue(false, week).certificate;
        const char* fault = nullptr;
        rsu::Reader reader(certificate, fault);
        rsu::Edits edits;
        auto signer = std::make_shared<rsu::Signer>(read_certificate(reader, edits), edits);
        cache.add(signer, now, true);
        CHECK((cache.find(signer->id) != nullptr && cache.size() <= 3));
        return signer;
    };
    const auto talking = add(0);
    const auto silent = add(0);
    for (int i = 0; i < 5; i++) add(299);
    CHECK(cache.find(silent->id) != nullptr);
    talking->heard.seconds = 290;
    add(300);
    CHECK((cache.find(talking->id) != nullptr && cache.find(silent->id) == nullptr));
}

TEST_CASE_METHOD(EmptyHome, "A message is found behind each kind of header", "[rsu]") {
    traffic::Traffic road({.vehicles = 1, .start = a_morning});
    const Bytes message = road.next(1).front().frame;
    const std::string body = to_hex(message);
    const std::string length = to_hex(rsu::Writer().number(0x8000 | message.size(), 2).bytes);
    const std::string geonetworking = "12000501" + body;
    const std::string wsmp = "030024" + length + body;
    const std::string addresses = "ffffffffffff020000000001";
    const std::string wireless = "0000" + addresses + "ffffffffffff0000";
    const std::string radiotap = "00000a00020000001000";
    for (const auto& [framing, frame, verdict] :
         std::vector<std::tuple<clhsm_rsu_framing, std::string, clhsm_rsu_verdict>>{
             {CLHSM_RSU_ANY_HEADER, geonetworking, CLHSM_RSU_VALID},
             {CLHSM_RSU_ANY_HEADER, wsmp, CLHSM_RSU_VALID},
             {CLHSM_RSU_ANY_HEADER, "0b030f01ac10010c0401940024" + length + body, CLHSM_RSU_VALID},
             {CLHSM_RSU_ANY_HEADER, "030020" + length + body, CLHSM_RSU_NOT_PERMITTED},
             {CLHSM_RSU_ANY_HEADER, "030124010501aa" + length + body, CLHSM_RSU_VALID},
             {CLHSM_RSU_ANY_HEADER, addresses + "88dc" + wsmp, CLHSM_RSU_VALID},
             {CLHSM_RSU_ANY_HEADER, "11000501" + body, CLHSM_RSU_MALFORMED},
             {CLHSM_RSU_ANY_HEADER, "038003616263", CLHSM_RSU_MALFORMED},
             {CLHSM_RSU_ANY_HEADER, body + "00", CLHSM_RSU_VALID},
             {CLHSM_RSU_ANY_HEADER, geonetworking + std::string(1400, '0'), CLHSM_RSU_VALID},
             {CLHSM_RSU_ANY_HEADER, "03002481f4" + (body + std::string(1000, '0')).substr(0, 1000), CLHSM_RSU_VALID},
             {CLHSM_RSU_ANY_HEADER, body + "000100", CLHSM_RSU_MALFORMED},
             {CLHSM_RSU_BARE, geonetworking, CLHSM_RSU_MALFORMED},
             {CLHSM_RSU_BARE, body + std::string(std::size_t{2} * CLHSM_RSU_MAX_MESSAGE, '0'), CLHSM_RSU_MALFORMED},
             {CLHSM_RSU_ETHERNET, addresses + "810000058947" + geonetworking + "deadbeef", CLHSM_RSU_VALID},
             {CLHSM_RSU_ETHERNET, addresses + "0806" + body, CLHSM_RSU_OTHER_TRAFFIC},
             {CLHSM_RSU_ETHERNET, "ffff", CLHSM_RSU_MALFORMED},
             {CLHSM_RSU_IEEE802_11, "0800" + wireless + "aaaa030000008947" + geonetworking, CLHSM_RSU_VALID},
             {CLHSM_RSU_RADIOTAP, radiotap + "8800" + wireless + "2000" + "88dc" + wsmp + "deadbeef", CLHSM_RSU_VALID},
             {CLHSM_RSU_RADIOTAP, radiotap + "8800" + wireless + "20000000aaaa0300000088dc" + wsmp, CLHSM_RSU_VALID},
             {CLHSM_RSU_RADIOTAP, radiotap + "d4000000ffffffffffff", CLHSM_RSU_OTHER_TRAFFIC},
             {CLHSM_RSU_RADIOTAP, "00000100" + wsmp, CLHSM_RSU_MALFORMED},
             {CLHSM_RSU_LINUX_COOKED, std::string(28, '0') + "8947" + geonetworking, CLHSM_RSU_VALID},
             {CLHSM_RSU_LINUX_COOKED_2, "88dc" + std::string(36, '0') + wsmp, CLHSM_RSU_VALID}}) {
        INFO(frame.substr(0, 120));
        CHECK(Unit(road.pki()).verify(std::array{Heard{hex(frame), a_morning}}, 1, framing).front() == verdict);
    }
}

TEST_CASE("A WSMP header's PSID is read in each of its lengths", "[rsu]") {
    for (const auto& [encoded, psid] :
         {std::pair("20", 0x20U), {"8003", 0x83}, {"c00000", 0x4080}, {"e0000017", 0x204097}}) {
        const Bytes frame = hex(std::string("0300") + encoded + "00");
        const char* fault = nullptr;
        rsu::Reader reader(frame, fault);
        CHECK(unframe(reader, CLHSM_RSU_WSMP).psid == std::optional(psid));
    }
}

TEST_CASE_METHOD(EmptyHome, "A stream answers every message in order, and says when it is full", "[rsu]") {
    traffic::Traffic road({.vehicles = 10, .forged_share = 0.2, .start = a_morning});
    const std::vector<Heard> all = road.next(200);
    const Unit unit(road.pki());
    struct Listener {
        std::promise<void> is_held, may_go_on;
        Verdicts verdicts;
    } listener;
    const auto listen = [](void* context, void* tag, const clhsm_rsu_result* result) {
        auto& self = *static_cast<Listener*>(context);
        if (tag != nullptr) self.verdicts.push_back(result->verdict);
        if (tag == nullptr || self.verdicts.size() != 1) return;
        self.is_held.set_value();
        self.may_go_on.get_future().wait();
    };
    Handle<clhsm_rsu_stream, clhsm_rsu_stream_free> stream(clhsm_rsu_stream_new(unit.get(), 0, listen, &listener));
    const auto push = [&](const clhsm_rsu_message& message, void* tag) {
        return clhsm_rsu_stream_push(stream.get(), &message, tag);
    };
    for (const Heard& heard : all) {
        CHECK(push(heard.as(CLHSM_RSU_BARE), &listener) == CLHSM_RSU_OK);
        if (&heard == &all.front()) listener.is_held.get_future().wait();
    }
    std::size_t waiting = all.size() - 1;
    while (push({}, nullptr) == CLHSM_RSU_OK) waiting++;
    CHECK(waiting == 65536);
    listener.may_go_on.set_value();
    stream.reset();
    CHECK((listener.verdicts == verdicts_of(all)));
}

TEST_CASE("The standard's time counts the leap seconds since 2004", "[rsu]") {
    constexpr std::int64_t second = rsu::microseconds_per_second;
    CHECK(rsu::from_system_time(1072915200 * second) == 0);
    CHECK(rsu::from_system_time(1167609600 * second) == 94694401000000); // 2007, as ETSI TS 102 894-2 gives it
    for (const std::int64_t time : {1483228799 * second, 1483228800 * second, a_morning + 1})
        CHECK(rsu::to_system_time(rsu::from_system_time(time)) == time);
}

} // namespace clhsm::test
