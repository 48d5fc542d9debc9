#include "clients/rsu/verifying/replay_guard.h"
#include "tests/clients/rsu/rsu.h"
#include "tests/opencl/cases.h"

#include <set>

namespace clhsm::test {
namespace {

using Finding = rsu::ReplayGuard::Finding;

constexpr rsu::Time one_second = rsu::microseconds_per_second;

rsu::Sighting sighting_of(rsu::Id signer, std::uint64_t number, rsu::Time made, rsu::Time now) {
    return {signer, 2 * number * 0x9e3779b97f4a7c15, made, now, 30 * one_second, 0x20, true};
}

} // namespace

TEST_CASE_METHOD(EmptyHome, "Of the copies of a message only the first is valid, however they are cut into calls",
                 "[rsu]") {
    traffic::Traffic road({.vehicles = 100, .pseudonym_seconds = 1, .forged_share = 0.1, .start = a_morning});
    const std::vector<Heard> sent = road.next(1500);
    std::vector<Heard> all;
    for (std::size_t i = 0; i < sent.size(); i++) {
        all.push_back(sent[i]);
        // Up to 1.4 seconds later, which is within a CAM's age.
        Heard copy = sent[i - i % 1400 * (i % 2)];
        copy.time = sent[i].time;
        if (copy.verdict == CLHSM_RSU_VALID) copy.verdict = CLHSM_RSU_REPLAYED;
        all.push_back(copy);
    }
    for (const std::size_t at_once : {3U, 700U, 3000U})
        CHECK((Unit(road.pki()).verify(all, at_once) == verdicts_of(all)));
}

TEST_CASE_METHOD(EmptyHome, "Forgeries neither take a genuine message's turn nor fill the memory of replays", "[rsu]") {
    traffic::Traffic road({.vehicles = 1, .forged_share = 0, .is_implicit = true, .start = a_morning});
    clhsm_rsu_options options{};
    options.max_signers = 1;
    const Unit unit(road.pki(), options);
    const std::vector<Heard> sent = road.next(3);
    std::vector<Heard> all{sent[0], sent[2]};
    for (std::size_t i = 0; i < 300; i++) {
        Heard& forged = all.emplace_back(sent[1]);
        forged.frame[i == 0 ? forged.frame.size() - 1 : 10 + i / 255] ^= static_cast<std::uint8_t>(1 + i % 255);
        forged.verdict = CLHSM_RSU_BAD_SIGNATURE;
    }
    all.push_back(sent[1]);
    for (const Heard& heard : sent) all.push_back({heard.frame, heard.time, CLHSM_RSU_REPLAYED});
    CHECK((unit.verify(all) == verdicts_of(all)));
}

TEST_CASE_METHOD(EmptyHome, "A program reads a service's profile, and changes it for that service alone", "[rsu]") {
    traffic::Traffic road({.vehicles = 1, .start = a_morning});
    const Unit unit(road.pki());
    clhsm_rsu_profile profile{};
    CHECK(clhsm_rsu_get_profile(unit.get(), 36, &profile) == CLHSM_RSU_BAD_CALL);
    CHECK(clhsm_rsu_set_profile(unit.get(), 36, nullptr) == CLHSM_RSU_BAD_CALL);
    profile.size = sizeof profile;
    REQUIRE(clhsm_rsu_get_profile(unit.get(), 36, &profile) == CLHSM_RSU_OK);
    CHECK((profile.max_age_us == 2000000 && profile.max_ahead_us == 40000 && profile.allows_repeats == 0));

    const std::vector<Heard> twice(2, road.next(1).front());
    profile.allows_repeats = 1;
    for (const std::uint32_t psid : {37U, CLHSM_RSU_OTHER_PSIDS}) clhsm_rsu_set_profile(unit.get(), psid, &profile);
    CHECK((unit.verify(twice) == Verdicts{CLHSM_RSU_VALID, CLHSM_RSU_REPLAYED}));
    clhsm_rsu_set_profile(unit.get(), 36, &profile);
    CHECK((unit.verify(twice) == Verdicts(2, CLHSM_RSU_VALID)));
}

TEST_CASE("The replay guard admits nothing twice, whatever its room, and with room refuses nothing else", "[rsu]") {
    for (const auto& [room, signers] : {std::pair(4096U, 50U), {1U, 50U}, {16U, 5000U}}) {
        auto random = seeded(room + signers);
        rsu::ReplayGuard guard(room);
        std::vector<rsu::Sighting> sent;
        std::set<std::uint64_t> admitted;
        std::size_t refused_fresh = 0;
        for (rsu::Time now = 100 * one_second; now < 200 * one_second; now += 2000) {
            // Up to ten seconds late or one early, and every fourth a copy of one that is still young enough.
            const bool is_copy = sent.size() > 5000 && random() % 4 == 0;
            rsu::Sighting next = is_copy ? sent[sent.size() - 1 - random() % 5000]
                                         : sighting_of(random() % signers, sent.size() + 1,
                                                       now + one_second - random() % (11 * one_second), now);
            if (!is_copy) sent.push_back(next);
            next.now = now;
            const bool is_admitted = guard.admit(next) == Finding::fresh;
            if (is_admitted && !admitted.insert(next.fingerprint).second) FAIL("a repeat was admitted");
            refused_fresh += !is_admitted && !is_copy ? 1 : 0;
        }
        CHECK((refused_fresh == 0) == (room == 4096));
        CHECK(guard.slots() <= std::size_t{80} * room + 64 * rsu::ReplayGuard::shard_count);
    }
}

TEST_CASE("With its memory full, the replay guard still admits messages that come in order", "[rsu]") {
    rsu::ReplayGuard guard(1);
    std::size_t admitted = 0;
    for (std::uint64_t number = 1; number <= 50000; number++)
        admitted += guard.admit(sighting_of(number % 100, number, number, number)) == Finding::fresh ? 1 : 0;
    CHECK(admitted == 50000);
    CHECK(guard.admit(sighting_of(0, 50000, 50000, 50000)) == Finding::repeat);
    CHECK(guard.admit(sighting_of(1, 1, 1, 50000)) == Finding::below_floor);
}

TEST_CASE("One signer's flood leaves the others their memory, and a clock that is set back admits no repeat", "[rsu]") {
    rsu::ReplayGuard guard(64);
    for (std::uint64_t number = 1; number <= 20000; number++) guard.admit(sighting_of(1, number, number, number));
    std::size_t admitted = 0;
    for (std::uint64_t number = 200; number > 0; number--)
        admitted += guard.admit(sighting_of(2, number, number, 20000)) == Finding::fresh ? 1 : 0;
    CHECK(admitted == 200);

    for (std::uint64_t number = 1000; number < 2000; number++)
        guard.admit(sighting_of(2, number, number * one_second, number * one_second));
    CHECK(guard.admit(sighting_of(2, 7, 7, 7)) != Finding::fresh);
}

TEST_CASE("An undated message is a repeat for its service's age after it was valid", "[rsu]") {
    rsu::ReplayGuard guard(1);
    const auto at = [&](rsu::Time now) {
        rsu::Sighting sighting = sighting_of(1, 1, now, now);
        sighting.is_dated = false;
        return guard.admit(sighting);
    };
    CHECK((at(0) == Finding::fresh && at(30 * one_second) == Finding::repeat));
    CHECK((at(31 * one_second) == Finding::fresh && at(32 * one_second) == Finding::repeat));
}

} // namespace clhsm::test
