#include "clients/rsu/verifying/profiles.h"

#include "clients/rsu/format/times.h"

namespace clhsm::rsu {
namespace {

enum Allowance : unsigned { nothing_more = 0, undated = 1, until_expiry = 2, repeats = 4 };

constexpr Profile profile_with(Time max_age, Time max_ahead, unsigned allowed) {
    const auto flag = [&](Allowance one) { return (allowed & one) != 0 ? 1 : 0; };
    return {sizeof(Profile), max_age, max_ahead, flag(undated), flag(until_expiry), flag(repeats), CLHSM_RSU_ANY_FORM};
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
    for (auto& [psid, profile] : by_psid_)
        profile.form = psid == 36 ? CLHSM_RSU_CAM_FORM : psid == 37 ? CLHSM_RSU_DENM_FORM : CLHSM_RSU_ETSI_FORM;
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

void Profiles::set(std::uint32_t psid, const Profile& profile) {
    if (profile.form > CLHSM_RSU_DENM_FORM) throw std::invalid_argument("there is no such form");
    by_psid_[psid] = profile;
}

const char* why_misformed(const SignedMessage& message, const Signer& signer, std::uint64_t form) {
    if (form == CLHSM_RSU_ANY_FORM) return nullptr;
    const auto has_only = [&](unsigned allowed) { return (message.fields & ~(allowed | has_generation_time)) == 0; };
    if (!signer.is_etsi_ticket) return "its certificate has a field that TS 103 097 forbids in an authorisation ticket";
    if (message.signer && message.certificates.size() != message.signer->whole.size())
        return "it has more than the one certificate that TS 103 097 allows";
    if ((message.fields & (has_learning_request | has_missing_crl)) != 0)
        return "its header has a field that TS 103 097 forbids";
    if (form == CLHSM_RSU_CAM_FORM && !has_only(has_inline_request | has_requested_certificate))
        return "its header has a field that TS 103 097 forbids in a CAM";
    if (form != CLHSM_RSU_DENM_FORM) return nullptr;
    if (!message.signer || !message.location) return "a DENM must carry its certificate and its location";
    return has_only(has_location) ? nullptr : "its header has a field that TS 103 097 forbids in a DENM";
}

} // namespace clhsm::rsu
