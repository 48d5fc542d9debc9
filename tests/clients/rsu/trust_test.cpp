#include "tests/clients/rsu/rsu.h"

#include <dlfcn.h>

#include <future>

namespace clhsm::test {
namespace {

// As a program has it that was built for a later release.
template <class Structure>
struct Longer {
    Structure known{};
    std::uint64_t added = 0;
};

} // namespace

TEST_CASE_METHOD(EmptyHome, "Structures from a later release work while they ask for nothing new", "[rsu]") {
    Longer<clhsm_rsu_options> options;
    clhsm_rsu* made = nullptr;
    for (const std::size_t size : {std::size_t{0}, offsetof(clhsm_rsu_options, grace_us) - 1, std::size_t{1} << 20}) {
        options.known.size = size;
        CHECK(clhsm_rsu_new(&options.known, &made, nullptr, 0) == CLHSM_RSU_BAD_CALL);
    }
    options.known.size = sizeof options;
    CHECK(clhsm_rsu_new(&options.known, &made, nullptr, 0) == CLHSM_RSU_OK);
    clhsm_rsu_free(made);
    options.added = 1;
    CHECK(clhsm_rsu_new(&options.known, &made, nullptr, 0) == CLHSM_RSU_BAD_CALL);

    traffic::Traffic road({.vehicles = 3, .forged_share = 0.3, .start = a_morning});
    const Unit unit(road.pki());
    Longer<clhsm_rsu_profile> profile{.added = 1};
    profile.known.size = sizeof profile;
    REQUIRE(clhsm_rsu_get_profile(unit.get(), 36, &profile.known) == CLHSM_RSU_OK);
    CHECK((profile.known.size == sizeof profile && profile.known.max_age_us == 2000000 && profile.added == 0));
    CHECK(clhsm_rsu_set_profile(unit.get(), 36, &profile.known) == CLHSM_RSU_OK);

    const std::vector<Heard> all = road.next(20);
    std::vector<clhsm_rsu_message> messages;
    for (const Heard& heard : all) messages.push_back(heard.as(CLHSM_RSU_ANY_HEADER));
    std::vector<Longer<clhsm_rsu_result>> results(all.size(), {.added = 1});
    CHECK(clhsm_rsu_verify_sized(unit.get(), messages.data(), all.size(), results.data(), 8, nullptr, 0) ==
          CLHSM_RSU_BAD_CALL);
    REQUIRE(clhsm_rsu_verify_sized(unit.get(), messages.data(), all.size(), results.data(), sizeof results[0], nullptr,
                                   0) == CLHSM_RSU_OK);
    for (std::size_t item = 0; item < all.size(); item++)
        CHECK((results[item].known.verdict == all[item].verdict && results[item].added == 0));

    // A program that was built for the first release has shorter results. One that takes the address now does not.
    const auto first = reinterpret_cast<decltype(&clhsm_rsu_verify)>(dlsym(RTLD_DEFAULT, "clhsm_rsu_verify"));
    for (const auto& [verify, size] :
         {std::pair(first, std::size_t{80}), {&clhsm_rsu_verify, sizeof(clhsm_rsu_result)}}) {
        std::vector<clhsm_rsu_result> plain(all.size());
        REQUIRE(verify(Unit(road.pki()).get(), messages.data(), all.size(), plain.data(), nullptr, 0) == CLHSM_RSU_OK);
        for (std::size_t item = 0; item < all.size(); item++)
            CHECK(same_bytes({reinterpret_cast<std::uint8_t*>(plain.data()) + item * size, 4},
                             bytes_of_value(all[item].verdict)));
    }
}

TEST_CASE_METHOD(EmptyHome, "Trust changes while messages flow, and loses no revocation", "[rsu]") {
    traffic::Traffic road({.vehicles = 8, .forged_share = 0, .start = a_morning});
    const Unit unit(road.pki());
    const std::vector<Heard> all = road.next(800);
    std::atomic<bool> is_done{false};
    auto changes = std::async(std::launch::async, [&] {
        int failures = 0;
        do {
            const traffic::TestPki other(rsu::Curve::p256, {a_morning, 168});
            for (const Bytes* one : {&other.authority().certificate, &other.root().certificate})
                failures += clhsm_rsu_trust(unit.get(), one->data(), one->size(), nullptr, 0) != CLHSM_RSU_OK ? 1 : 0;
        } while (!is_done);
        return failures;
    });
    const ScopeExit stop([&] { is_done = true; });
    CHECK((unit.verify(std::span(all).first(400), 10) == verdicts_of(std::span(all).first(400))));

    const Bytes& authority = road.pki().authority().certificate;
    const rsu::ShortBytes hash = rsu::hash_of(32, authority);
    REQUIRE(clhsm_rsu_revoke(unit.get(), hash.view().last(8).data(), 8) == CLHSM_RSU_OK);
    CHECK((unit.verify(std::span(all).last(400), 10) == Verdicts(400, CLHSM_RSU_REVOKED)));
    is_done = true;
    CHECK(changes.get() == 0);
}

} // namespace clhsm::test
