#include "clients/rsu/profiles.h"

#include "clients/rsu/times.h"

namespace clhsm::rsu {
namespace {

enum Allowance : unsigned { nothing_more = 0, undated = 1, until_expiry = 2, repeats = 4 };

constexpr Profile profile_with(Time max_age, Time max_ahead, unsigned allowed) {
    const auto flag = [&](Allowance one) { return (allowed & one) != 0 ? 1 : 0; };
    return {sizeof(Profile), max_age, max_ahead, flag(undated), flag(until_expiry), flag(repeats)};
}

} // namespace

Profiles::Profiles(std::uint64_t max_age) {
    constexpr Time second = microseconds_per_second;
    const auto give = [&](std::initializer_list<std::uint32_t> psids, Time age, Time ahead, unsigned allowed) {
        for (const std::uint32_t psid : psids)
            set(psid, max_age != 0 ? profile_with(max_age, max_age, allowed) : profile_with(age, ahead, allowed));
    };

    // The limits of the Car 2 Car basic system profile (RS_BSP_168). TS 103 097 requires a generation time.
    constexpr Time european_ahead = 40000;
    give({36}, 2 * second, european_ahead, nothing_more);                            // CAM
    give({140, 638, 639}, 600 * second, european_ahead, nothing_more);               // SREM, VAM, CPM
    give({37, 137, 138, 139, 141, 637}, 600 * second, european_ahead, until_expiry); // DENM and infrastructure
    give({CLHSM_RSU_OTHER_PSIDS}, 600 * second, european_ahead, undated | until_expiry);

    // North American vehicles' messages have been logged almost a second ahead of their receiver's clock.
    constexpr Time american_ahead = 30 * second;
    give({0x20, 0x21, 0x22, 0x27, 0x204096}, 30 * second, american_ahead, undated);          // BSM, PSM, SRM
    give({0x80, 0x81, 0x82, 0x204095}, 30 * second, american_ahead, undated | until_expiry); // corrections, SPaT, SSM
    give({0x83, 0x87, 0x204097}, 600 * second, american_ahead, undated | until_expiry);      // TIM, WSA, MAP

    // Revocation and trust lists are signed once, and their payload says when the next is due.
    give({0x100, 622, 624}, UINT64_MAX, american_ahead, undated | until_expiry | repeats);
}

const Profile& Profiles::of(std::uint32_t psid) const {
    const auto found = by_psid_.find(psid);
    return found != by_psid_.end() ? found->second : by_psid_.at(CLHSM_RSU_OTHER_PSIDS);
}

} // namespace clhsm::rsu
