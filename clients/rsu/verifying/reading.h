// One message, from its bytes to all that can be said of it without its signature.
#pragma once

#include "clients/rsu/trust/trust.h"
#include "clients/rsu/verifying/profiles.h"
#include "clients/rsu/verifying/replay_guard.h"

namespace clhsm::rsu {

struct Policy {
    bool is_signature_only = false;
    Time grace = 0; // for a list that is overdue
    Profiles profiles;
};

// A refused message has no payload.
void refuse(clhsm_rsu_result& result, const Refusal& refusal);

// The rules of one round. Each signer remembers what they make of it.
struct Rules {
    Standing standing_of(const Signer& signer) const {
        return signer.standing.get(trust.version(),
                                   [&] { return trust.standing_of(signer, !policy.is_signature_only); });
    }
    // The checks that only a right signature is worth, since a forger could make them dear.
    Refusal admit(const Signer& signer, const std::optional<Position>& location, Time now, bool& needs_location) const;

    const Trust& trust;
    const Policy& policy;
};

// One thread uses it for one message after another, within a round.
class Reading {
public:
    enum class Kind { refused, message, answer };

    // Starts the result afresh. It is final for one that is refused.
    Kind read(const clhsm_rsu_message& given, clhsm_rsu_result& result);

    // Of an answer, it has only what is offered.
    const SignedMessage& message() const { return message_; }
    bool has_certificate() const { return !message_.certificates.empty(); }
    Id signer_id() const { return signer_id_; }
    // Whether the signature could be this signer's. Otherwise the result says why not.
    bool fits(const Signer& signer, clhsm_rsu_result& result) const;
    // Leaves the verdict unchecked if the signature is worth checking.
    void judge(const Signer& signer, const Rules& rules, Time now, clhsm_rsu_result& result);
    ShortBytes data_hash() const { return hash_of_canonical(message_.hash_size, message_.to_be_signed, edits_); }
    // What to check for a replay if it turns out valid. Nothing if it may be repeated.
    std::optional<Sighting> sighting(const Policy& policy, const ShortBytes& data_hash, Time now);

private:
    const Profile& profile_in(const Policy& policy);
    const char* why_not_permitted(const Signer& signer, const Policy& policy, const Profile& profile) const;

    Edits edits_;
    SignedMessage message_;
    std::optional<std::uint32_t> frame_psid_;
    ShortBytes certificate_hash_;
    Id signer_id_ = 0;
    std::pair<std::uint32_t, const Profile*> last_profile_;
};

} // namespace clhsm::rsu
