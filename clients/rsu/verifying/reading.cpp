#include "clients/rsu/verifying/reading.h"

#include "clients/rsu/format/bundles.h"
#include "clients/rsu/format/frames.h"
#include "clients/rsu/format/times.h"

namespace clhsm::rsu {
namespace {

// Such a message is signed once, and broadcast again and again.
bool lasts_until_expiry(const SignedMessage& message, const Profile& profile) {
    return message.expiry_time && profile.until_expiry != 0;
}

void put_id(Id id, std::span<std::uint8_t, sizeof(Id)> target) {
    id = htobe64(id);
    std::memcpy(target.data(), &id, sizeof id);
}

const char* why_expired(const SignedMessage& message, const Signer& signer, const Standing& standing,
                        const Profile& profile, Time now) {
    const Time made = message.generation_time.value_or(now);
    if (made < signer.start) return "its certificate is not valid yet";
    if (std::max(made, now) >= signer.end) return "its certificate has expired";
    if (made < standing.start) return "an authority is not valid yet";
    if (std::max(made, now) >= standing.end) return "an authority has expired";
    if (!message.generation_time && profile.allows_undated == 0) return "it has no generation time";
    if (made > now && made - now > profile.max_ahead_us) return "it is too far ahead of the clock";
    if (message.expiry_time && now > *message.expiry_time) return "its expiry time has passed";
    return is_too_old(made, now, profile.max_age_us) && !lasts_until_expiry(message, profile) ? "it is too old"
                                                                                              : nullptr;
}

} // namespace

void refuse(clhsm_rsu_result& result, const Refusal& refusal) {
    result.verdict = refusal.verdict;
    result.detail = refusal.detail;
    result.list = refusal.list;
    put_id(refusal.certificate, result.certificate);
    result.is_wanted = 0;
    result.payload = nullptr;
    result.payload_size = 0;
}

Refusal Rules::admit(const Signer& signer, const std::optional<Position>& location, Time now,
                     bool& needs_location) const {
    const bool checks_chain = !policy.is_signature_only;
    const Admission admission =
        signer.admission.get(trust.version(), [&] { return trust.admission_of(signer, checks_chain); });
    if (admission.refusal || !checks_chain) return admission.refusal;
    if (const Refusal refusal = location ? trust.refusal_at(*location, admission) : admission.without_location)
        return refusal;
    if (is_too_old(admission.due, now, policy.grace))
        return {CLHSM_RSU_OVERDUE, "its chain depends on a list that has not been renewed", 0, admission.due_list};
    needs_location = !location && admission.region != nullptr;
    return {};
}

Reading::Kind Reading::read(const clhsm_rsu_message& given, clhsm_rsu_result& result) {
    const auto refused = [&](clhsm_rsu_verdict verdict, const char* detail) {
        refuse(result, {verdict, detail});
        return Kind::refused;
    };
    result = {};
    result.detail = "";
    const char* fault = nullptr;
    Reader frame({static_cast<const std::uint8_t*>(given.data), given.data != nullptr ? given.size : 0}, fault);
    frame.require(given.size <= CLHSM_RSU_MAX_MESSAGE, "it has over 65,536 bytes");
    const Unframed found = unframe(frame, given.framing);
    if (found.is_other_traffic && frame.is_sound())
        return refused(CLHSM_RSU_OTHER_TRAFFIC, "it has neither GeoNetworking nor WSMP in it");
    frame_psid_ = found.psid;
    Reader reader = frame.over(found.message);
    edits_.clear();
    const bool is_answer = !reader.starts_with({3, 0x80 + signed_data}) && starts_like_answer(reader);
    is_answer ? message_.clear() : read_signed_message(reader, edits_, message_);
    if (is_answer) message_.offered = read_answer(reader);
    // Logs and UDP forwarders pad messages with zeros.
    reader.require(found.may_have_trailer || std::ranges::all_of(reader.rest(), std::logical_not()),
                   "more bytes follow its end");
    if (fault != nullptr) return refused(CLHSM_RSU_MALFORMED, fault);
    if (is_answer) return Kind::answer;

    result.psid = message_.psid;
    result.generation_time = message_.generation_time ? to_system_time(*message_.generation_time) : 0;
    if (message_.signer) {
        certificate_hash_ = hash_of_certificate(*message_.signer, edits_);
    } else if (!message_.signer_digest) {
        return refused(CLHSM_RSU_UNKNOWN_SIGNER, "it is self-signed, and names no certificate");
    }
    signer_id_ = has_certificate() ? id_of(certificate_hash_.view()) : message_.signer_digest.value_or(0);
    put_id(signer_id_, result.signer);
    return Kind::message;
}

bool Reading::fits(const Signer& signer, clhsm_rsu_result& result) const {
    if (has_certificate() && certificate_hash_ != signer.hash) {
        refuse(result, {CLHSM_RSU_UNTRUSTED, "another certificate has the same HashedId8"});
    } else if (message_.signature.curve != signer.curve) {
        refuse(result, {CLHSM_RSU_BAD_SIGNATURE, "its curve is not its certificate's"});
    }
    return result.verdict == CLHSM_RSU_UNCHECKED;
}

const Profile& Reading::profile_in(const Policy& policy) {
    if (last_profile_.second == nullptr || last_profile_.first != message_.psid)
        last_profile_ = {message_.psid, &policy.profiles.of(message_.psid)};
    return *last_profile_.second;
}

const char* Reading::why_not_permitted(const Signer& signer, const Policy& policy, const Profile& profile) const {
    if ((message_.fields & has_functional_type) != 0)
        return "it is for setting up a session, and not for its application";
    if (policy.is_signature_only) return nullptr;
    if (frame_psid_ && *frame_psid_ != message_.psid) return "its WSMP header has another PSID";
    return why_misformed(message_, signer, profile.form);
}

void Reading::judge(const Signer& signer, const Rules& rules, Time now, clhsm_rsu_result& result) {
    const Standing standing = rules.standing_of(signer);
    const Profile& profile = profile_in(rules.policy);
    if (standing.refusal && standing.refusal.verdict != CLHSM_RSU_NOT_PERMITTED)
        return refuse(result, standing.refusal);
    if (const char* expiry =
            rules.policy.is_signature_only ? nullptr : why_expired(message_, signer, standing, profile, now))
        return refuse(result, {CLHSM_RSU_EXPIRED, expiry});
    const std::optional<ByteView> ssp = signer.ssp_for(message_.psid);
    if (!ssp) return refuse(result, {CLHSM_RSU_NOT_PERMITTED, "its certificate lacks its PSID"});
    if (standing.refusal) return refuse(result, standing.refusal);
    if (const char* fault = why_not_permitted(signer, rules.policy, profile))
        return refuse(result, {CLHSM_RSU_NOT_PERMITTED, fault});

    result.payload = message_.payload.data();
    result.payload_size = static_cast<std::uint32_t>(message_.payload.size());
    result.is_nested = message_.is_nested ? 1 : 0;
    result.ssp_size = static_cast<std::uint16_t>(ssp->size());
    std::copy_n(ssp->begin(), std::min(ssp->size(), sizeof result.ssp), result.ssp);
    result.assurance_level = signer.assurance.value_or(0);
}

std::optional<Sighting> Reading::sighting(const Policy& policy, const ShortBytes& data_hash, Time now) {
    const Profile& profile = profile_in(policy);
    if (policy.is_signature_only || profile.allows_repeats != 0 || lasts_until_expiry(message_, profile))
        return std::nullopt;
    return Sighting{.signer = signer_id_,
                    .fingerprint = id_of(data_hash.view()),
                    .made = message_.generation_time.value_or(now),
                    .now = now,
                    .max_age = profile.max_age_us,
                    .psid = message_.psid,
                    .is_dated = message_.generation_time.has_value()};
}

} // namespace clhsm::rsu
