// One message as it came: read, and judged in all but its signature.
#pragma once

#include "clhsm/rsu.h"
#include "clients/rsu/profiles.h"
#include "clients/rsu/replay_guard.h"
#include "clients/rsu/trust.h"

namespace clhsm::rsu {

struct Policy {
    bool is_signature_only = false;
    Profiles profiles;
};

inline void refuse(clhsm_rsu_result& result, clhsm_rsu_verdict verdict, const char* detail) {
    result.verdict = verdict;
    result.detail = detail;
}

// One thread uses it for one message after another.
class Reading {
public:
    // Starts the result afresh. False if that is then final.
    bool read(const clhsm_rsu_message& given, clhsm_rsu_result& result);

    const SignedMessage& message() const { return message_; }
    bool has_certificate() const { return !message_.certificates.empty(); }
    Id signer_id() const { return signer_id_; }
    // Whether the signature could be this signer's. Otherwise the result says why not.
    bool fits(const Signer& signer, clhsm_rsu_result& result) const;
    // Leaves the verdict unchecked if only the signature could still be wrong.
    void judge(const Signer& signer, const Trust& trust, const Policy& policy, Time now,
               clhsm_rsu_result& result) const;
    ShortBytes digest_for(const Signer& signer) const {
        return signed_digest(message_.to_be_signed, edits_, signer.hash);
    }
    // What to check for a replay if it turns out valid. Nothing if it may be repeated.
    std::optional<Sighting> sighting(const Policy& policy, const ShortBytes& digest, Time now) const;

private:
    Edits edits_;
    SignedMessage message_;
    ShortBytes certificate_hash_;
    Id signer_id_ = 0;
};

} // namespace clhsm::rsu
