// One state of trust, and what it makes of a signer's chain.
#pragma once

#include "clients/rsu/geography/atlas.h"
#include "clients/rsu/trust/holdings.h"

namespace clhsm::rsu {

// It never changes, so any number of threads may read it. A change makes another, with a new version.
class Trust {
public:
    Trust();
    Trust with_holdings(Holdings holdings) const;
    Trust with_place(const std::optional<Place>& place) const;
    Trust with_revoked(std::span<const Id> ids) const;
    Trust with_revoked_of(const Trust& other) const;

    std::uint64_t version() const { return version_; }
    const Holdings& holdings() const { return loaded_->holdings; }

    // One that has been loaded. It may have lost its anchor since.
    const SignerPointer* find(Id id) const;
    // The same, or null if it has.
    SignerPointer find_anchored(Id id) const;
    // By the operator's own lists of ids, which need no chain.
    Refusal refusal_of(Id id) const;

    // Without `checks_chain`, these refuse only what is revoked.
    Standing standing_of(const Signer& signer, bool checks_chain = true) const;
    Admission admission_of(const Signer& signer, bool checks_chain = true) const;
    Refusal refusal_at(Position location, const Admission& admission) const;

private:
    struct Known {
        SignerPointer signer;
        bool is_anchor = false;
        Time start = 0;
        const Edition* list = nullptr; // that vouches for it
    };
    struct Loaded {
        Holdings holdings;
        ById<Known> known;
    };
    struct Chain;

    Trust changed() const;
    Chain chain_of(const Signer& signer) const;
    Refusal revocation_in(const Chain& chain) const;
    Refusal region_fault_in(const Chain& chain, Admission& admission) const;

    std::uint64_t version_;
    std::shared_ptr<const Loaded> loaded_ = std::make_shared<Loaded>();
    std::shared_ptr<const IdSet> revoked_ = std::make_shared<IdSet>();
    Atlas atlas_;
};

} // namespace clhsm::rsu
