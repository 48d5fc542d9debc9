// What only the library's callers can do with lists. tests/real_clients has the formats, from another encoder.
#include "clients/rsu/format/bundles.h"
#include "clients/rsu/format/linkage.h"
#include "tests/clients/rsu/rsu.h"

#include <future>

namespace clhsm::test {
namespace {

clhsm_rsu_status reload(const Unit& unit, const std::vector<Bytes>& anchors, const Bytes& authority = {}) {
    std::vector<clhsm_rsu_source> sources;
    sources.reserve(anchors.size() + 1);
    for (const Bytes& one : anchors) sources.push_back({CLHSM_RSU_ANCHORS, nullptr, one.data(), one.size()});
    if (!authority.empty()) sources.push_back({CLHSM_RSU_AUTHORITIES, nullptr, authority.data(), authority.size()});
    return clhsm_rsu_reload(unit.get(), sources.data(), sources.size(), nullptr, 0);
}

} // namespace

TEST_CASE("Linkage values are those that CAMP has published", "[rsu]") {
    const auto value_of = [](const char* seeds, std::size_t periods, std::uint32_t index) {
        rsu::LinkageEntry entry{.authorities = {0x8e09, 0x59ce}};
        std::memcpy(entry.seeds.data(), hex(seeds).data(), sizeof entry.seeds);
        std::array<rsu::LinkageValue, 1> value{};
        rsu::LinkageExpander().expand(evolved(entry, periods, rsu::LinkageOrder::front), rsu::LinkageOrder::front,
                                      index, value);
        return to_hex(value[0]);
    };
    const char* vehicle = "4840ed221502d9ab6786bf68fba9f2106b71a7eb5755f16e89981d2189a6daea";
    CHECK(value_of(vehicle, 0, 8) == "688acf70e25ec01f32");
    CHECK(value_of(vehicle, 1, 6) == "38479fda0b161a5357");
    const char* group = "6b71a7eb5755f16e89981d2189a6daeacc4db977f595ad233f0f4e65408d9a9c";
    CHECK(value_of(group, 0, 0x4840ed22) == "66d7fd69915a3c9e0c");
    CHECK(value_of(group, 1, 0x548f7017) == "c4052ffb0ae61aaf37");
}

TEST_CASE("A CRL past the limit on linkage values is refused before it is expanded", "[rsu]") {
    const traffic::Validity week{a_morning, 168};
    const traffic::TestPki pki(rsu::Curve::p256, week);
    std::vector vehicles(rsu::max_linkage_values / 255, rsu::LinkageEntry{.last_index = 255});
    CHECK(rsu::Bundle(linkage_crl(pki, week, 1, vehicles)).revocation_lists.size() == 1);
    vehicles.push_back({});
    CHECK_THROWS_AS(rsu::Bundle(linkage_crl(pki, week, 1, vehicles)), rsu::Unfit);
}

TEST_CASE_METHOD(EmptyHome, "Reloading leaves no gap while messages flow, and no stale verdict afterwards", "[rsu]") {
    traffic::Traffic road({.vehicles = 8, .forged_share = 0, .revoked = 3, .is_implicit = true, .start = a_morning});
    const Bytes& root = road.pki().root().certificate;
    const Bytes& authority = road.pki().authority().certificate;
    const Unit unit(road.pki());
    CHECK((unit.verify(road.next(8)) == Verdicts(8, CLHSM_RSU_VALID)));

    traffic::Validity validity = road.validity();
    REQUIRE(reload(unit, {root, road.linkage_crl(20, validity)}, authority) == CLHSM_RSU_OK);
    std::atomic<bool> is_done{false};
    auto reloads = std::async(std::launch::async, [&] {
        for (bool has_failed = false;; validity.start += rsu::microseconds_per_second) {
            has_failed |= reload(unit, {root, road.linkage_crl(20, validity)}, authority) != CLHSM_RSU_OK;
            if (is_done) return has_failed;
        }
    });
    const ScopeExit stop([&] { is_done = true; });
    const std::vector<Heard> all = road.next(400);
    CHECK((unit.verify(all, 8) == verdicts_of(all)));
    is_done = true;
    CHECK(!reloads.get());

    REQUIRE(reload(unit, {}) == CLHSM_RSU_OK);
    const Verdicts without_anchor = unit.verify(road.next(8));
    CHECK((without_anchor == Verdicts(8, CLHSM_RSU_UNTRUSTED)));
    REQUIRE(reload(unit, {root}) == CLHSM_RSU_OK);
    const std::vector<Heard> again = road.next(8);
    CHECK((unit.verify(again) == verdicts_of(again)));
}

TEST_CASE_METHOD(EmptyHome, "An anchor that is taken away gains nothing from naming a trusted issuer", "[rsu]") {
    const traffic::Validity week{a_morning, 168};
    traffic::TestPki pki(rsu::Curve::p256, week);
    const Unit unit(pki);
    auto& forged = const_cast<traffic::Holder&>(pki.authority());
    forged.certificate.back() ^= 1;
    forged.hash = rsu::hash_of(32, forged.certificate);
    const traffic::Holder vehicle = pki.issue(false, week);
    const auto verdict_at = [&](std::int64_t time) {
        clhsm_rsu_signing signing{};
        signing.psid = 36;
        signing.time = time;
        return unit.verify(std::array{Heard{vehicle.sign_message(rsu::to_be_signed_data(signing), true, false), time}})
            .front();
    };
    REQUIRE(reload(unit, {forged.certificate, pki.root().certificate}) == CLHSM_RSU_OK);
    CHECK(verdict_at(a_morning + 1) == CLHSM_RSU_VALID);
    REQUIRE(reload(unit, {pki.root().certificate}) == CLHSM_RSU_OK);
    CHECK(verdict_at(a_morning + 2) == CLHSM_RSU_UNTRUSTED);
}

TEST_CASE_METHOD(EmptyHome, "The caller can have a location from a payload checked", "[rsu]") {
    traffic::Traffic road({.vehicles = 1, .start = a_morning});
    const Unit unit(road.pki());
    const Heard heard = road.next(1).front();
    const clhsm_rsu_message message = heard.as(CLHSM_RSU_BARE);
    clhsm_rsu_result result{};
    REQUIRE(clhsm_rsu_verify(unit.get(), &message, 1, &result, nullptr, 0) == CLHSM_RSU_OK);
    CHECK((result.verdict == CLHSM_RSU_VALID && result.needs_location == 1));
    CHECK(clhsm_rsu_check_location(unit.get(), result.signer, 0, 0) == CLHSM_RSU_UNDECIDED);

    clhsm_rsu_place place{sizeof place, 0, 0, 0, traffic::test_country, 0, 0};
    CHECK(clhsm_rsu_set_place(unit.get(), &place, nullptr, 0) == CLHSM_RSU_BAD_CALL);
    place.max_distance_m = 1000;
    REQUIRE(clhsm_rsu_set_place(unit.get(), &place, nullptr, 0) == CLHSM_RSU_OK);
    CHECK(clhsm_rsu_check_location(unit.get(), result.signer, 0, 80000) == CLHSM_RSU_VALID);
    CHECK(clhsm_rsu_check_location(unit.get(), result.signer, 0, 100000) == CLHSM_RSU_OUT_OF_REGION);
    CHECK(clhsm_rsu_check_location(unit.get(), result.certificate, 0, 0) == CLHSM_RSU_UNKNOWN_SIGNER);
}

TEST_CASE("A message asks for certificates in either standard's form", "[rsu]") {
    const Bytes ids = hex("00000000000102030000000000040506");
    clhsm_rsu_signing signing{};
    signing.wanted = ids.data();
    signing.wanted_count = 2;
    const std::string start = "40038000";
    const std::string psid_and_time = "01000000000000000000";
    CHECK(to_hex(rsu::to_be_signed_data(signing, false)) == start + "48" + psid_and_time + "010203");
    CHECK(to_hex(rsu::to_be_signed_data(signing, true)) == start + "c0" + psid_and_time + "020480080102010203040506");
}

} // namespace clhsm::test
