#include "clients/rsu/reading.h"

#include "clients/rsu/frames.h"
#include "clients/rsu/permissions.h"
#include "clients/rsu/times.h"

namespace clhsm::rsu {
namespace {

// Such a message is signed once, and broadcast again and again.
bool lasts_until_expiry(const SignedMessage& message, const Profile& profile) {
    return message.expiry_time && profile.until_expiry != 0;
}

const char* why_expired(const SignedMessage& message, const Signer& signer, const Profile& profile, Time now) {
    const Time made = message.generation_time.value_or(now);
    for (const Signer* link = &signer; link != nullptr; link = link->issuer.get()) {
        const bool is_own = link == &signer;
        if (made < link->start) return is_own ? "its certificate is not valid yet" : "an authority is not valid yet";
        if (std::max(made, now) >= link->end)
            return is_own ? "its certificate has expired" : "an authority has expired";
    }
    if (!message.generation_time && profile.allows_undated == 0) return "it has no generation time";
    if (made > now && made - now > profile.max_ahead_us) return "it is too far ahead of the clock";
    if (message.expiry_time && now > *message.expiry_time) return "its expiry time has passed";
    return is_too_old(made, now, profile.max_age_us) && !lasts_until_expiry(message, profile) ? "it is too old"
                                                                                              : nullptr;
}

} // namespace

bool Reading::read(const clhsm_rsu_message& given, clhsm_rsu_result& result) {
    result = {};
    result.detail = "";
    const char* fault = nullptr;
    Reader frame({static_cast<const std::uint8_t*>(given.data), given.data != nullptr ? given.size : 0}, fault);
    frame.require(given.size <= CLHSM_RSU_MAX_MESSAGE, "it has over 65,536 bytes");
    const Unframed found = unframe(frame, given.framing);
    if (found.is_other_traffic && frame.is_sound()) {
        refuse(result, CLHSM_RSU_OTHER_TRAFFIC, "it has neither GeoNetworking nor WSMP in it");
        return false;
    }
    Reader reader = frame.over(found.message);
    edits_.clear();
    message_ = read_signed_message(reader, edits_);
    // Logs and UDP forwarders pad messages with zeros.
    reader.require(found.may_have_trailer || std::ranges::all_of(reader.rest(), std::logical_not()),
                   "more bytes follow its end");
    if (fault != nullptr) {
        refuse(result, CLHSM_RSU_MALFORMED, fault);
        return false;
    }

    result.psid = message_.psid;
    result.generation_time = message_.generation_time ? to_system_time(*message_.generation_time) : 0;
    if (has_certificate()) {
        certificate_hash_ = hash_of_certificate(message_.signer, edits_);
    } else if (!message_.signer_digest) {
        refuse(result, CLHSM_RSU_UNKNOWN_SIGNER, "it is self-signed, and names no certificate");
        return false;
    }
    signer_id_ = has_certificate() ? id_of(certificate_hash_.view()) : message_.signer_digest.value_or(0);
    for (std::size_t i = 0; i < sizeof(Id); i++)
        result.signer[i] = static_cast<std::uint8_t>(signer_id_ >> (56 - 8 * i));
    return true;
}

bool Reading::fits(const Signer& signer, clhsm_rsu_result& result) const {
    if (has_certificate() && certificate_hash_ != signer.hash) {
        refuse(result, CLHSM_RSU_UNTRUSTED, "another certificate has the same HashedId8");
    } else if (message_.signature.curve != signer.curve) {
        refuse(result, CLHSM_RSU_BAD_SIGNATURE, "its curve is not its certificate's");
    }
    return result.verdict == CLHSM_RSU_UNCHECKED;
}

void Reading::judge(const Signer& signer, const Trust& trust, const Policy& policy, Time now,
                    clhsm_rsu_result& result) const {
    if (trust.is_revoked(signer))
        return refuse(result, CLHSM_RSU_REVOKED, "its certificate, or an authority's, is listed");
    const char* expiry =
        policy.is_signature_only ? nullptr : why_expired(message_, signer, policy.profiles.of(message_.psid), now);
    if (expiry != nullptr) return refuse(result, CLHSM_RSU_EXPIRED, expiry);
    const std::optional<ByteView> ssp = permission_for(message_.psid, signer.app_permissions);
    if (!ssp) return refuse(result, CLHSM_RSU_NOT_PERMITTED, "its certificate lacks its PSID");
    if (message_.is_for_sessions)
        return refuse(result, CLHSM_RSU_NOT_PERMITTED, "it is for setting up a session, and not for its application");
    if (!signer.is_granted && !policy.is_signature_only)
        return refuse(result, CLHSM_RSU_NOT_PERMITTED,
                      "its certificate has a permission that an authority may not grant, or not at that depth");

    result.payload = message_.payload.data();
    result.payload_size = static_cast<std::uint32_t>(message_.payload.size());
    result.is_nested = message_.is_nested ? 1 : 0;
    result.ssp_size = static_cast<std::uint16_t>(ssp->size());
    std::copy_n(ssp->begin(), std::min(ssp->size(), sizeof result.ssp), result.ssp);
}

std::optional<Sighting> Reading::sighting(const Policy& policy, const ShortBytes& digest, Time now) const {
    const Profile& profile = policy.profiles.of(message_.psid);
    if (policy.is_signature_only || profile.allows_repeats != 0 || lasts_until_expiry(message_, profile))
        return std::nullopt;
    return Sighting{.signer = signer_id_,
                    .fingerprint = id_of(digest.view()),
                    .made = message_.generation_time.value_or(now),
                    .now = now,
                    .max_age = profile.max_age_us,
                    .psid = message_.psid,
                    .is_dated = message_.generation_time.has_value()};
}

} // namespace clhsm::rsu
