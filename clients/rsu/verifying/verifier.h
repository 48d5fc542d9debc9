// Verdicts for many messages at once, the same as they would get one by one.
#pragma once

#include "clients/rsu/trust/current_trust.h"
#include "clients/rsu/verifying/blocks.h"
#include "clients/rsu/verifying/reading.h"
#include "clients/rsu/verifying/signer_cache.h"

namespace clhsm::rsu {

// Its functions take turns. Each round of messages is verified under the trust that was the latest at its start.
class Verifier {
public:
    Verifier(client::TokenUri uri, std::optional<Secret> pin, Policy policy, std::size_t max_signers);

    client::Link& link() { return link_; }
    CurrentTrust& trust() { return trust_; }

    template <class Change>
    void with_profiles(const Change& change) {
        const std::lock_guard lock(mutex_);
        change(policy_.profiles);
    }

    // If this throws, the messages that it had not finished are unchecked.
    void verify(std::span<const clhsm_rsu_message> messages, std::span<clhsm_rsu_result> results);
    clhsm_rsu_verdict check_location(Id signer, Position location);

private:
    class Round;

    client::Link link_;
    Policy policy_;
    CurrentTrust trust_;
    std::mutex mutex_;
    SignerCache cache_;
    ReplayGuard replays_;
    // These are kept for their memory.
    Blocks known_blocks_, new_blocks_;
    std::vector<Sighting> sightings_; // one for each message
};

} // namespace clhsm::rsu
