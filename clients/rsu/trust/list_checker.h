// Checks a list's signer and its right to issue it, and puts the list in its series if it is the newest.
#pragma once

#include "clients/rsu/trust/newcomers.h"
#include "clients/rsu/trust/trust.h"

namespace clhsm::rsu {

struct Outcome {
    enum class Kind {
        taken,      // or it is the one in force
        older,      // than the one in force
        unanchored, // it is for no chain that is trusted
        blocked,    // it is, and cannot be used yet
    };

    Kind kind = Kind::taken;
    std::string reason{};
};

// Each function throws Unfit for a list that is forged, or whose signer lacks the right. `file` is in quotes, or empty.
class ListChecker {
public:
    // `trust` has what is in `holdings`.
    ListChecker(Holdings& holdings, const Trust& trust, client::Link& link)
        : holdings_(holdings), trust_(trust), link_(link) {}

    Outcome take(const RevocationList& list, const std::string& file);
    Outcome take(const TrustList& list, const std::string& file);
    Outcome take(const ElectorList& list, const std::string& file);

private:
    struct Found {
        SignerPointer signer;
        std::string reason{}; // why there is none
    };

    Found trusted_signer_of(const Envelope& envelope, Time at) const;
    Found manager_of(const Envelope& envelope, Time at) const;
    // Returns the signer's SSP.
    ByteView require_signature(const Signer& signer, const Envelope& envelope) const;
    bool is_founded(const CtlSeries& series) const;
    CtlSeries* find_series(CtlSeries::Kind kind, std::uint64_t key) const;
    ById<CtlSeries::Entry> entries_after(const TrustList& list, const CtlSeries* before) const;
    IdSet voters_for(const ElectorList& list, const std::function<bool(const Signer&)>& may_vote) const;

    Holdings& holdings_;
    const Trust& trust_;
    client::Link& link_;
};

// For a certificate that is to be trusted as it is. Throws Unfit.
SignerPointer anchor_from(ByteView certificate);

} // namespace clhsm::rsu
