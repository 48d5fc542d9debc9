// What the operator has said: which certificates are trusted, and which are revoked.
#pragma once

#include "clients/rsu/newcomers.h"

#include <unordered_set>

namespace clhsm::rsu {

class Trust {
public:
    // These take certificates end to end, all or none, and throw Unfit.
    void add_anchors(ByteView certificates);
    void add_authorities(ByteView certificates, client::Link& link);
    void revoke(Id id) { revoked_.insert(id); }

    const std::shared_ptr<Signer>* find(Id id) const;
    bool is_revoked(Id id) const { return !revoked_.empty() && revoked_.contains(id); }
    // It, or any certificate above it.
    bool is_revoked(const Signer& signer) const;
    const IdHash& id_hash() const { return id_hash_; }

    // Without checking its chain. Throws Unfit if it is malformed, or implicit with an issuer that is not known.
    std::shared_ptr<const Signer> signer_of(ByteView certificate, client::Link& link) const;

private:
    Newcomers::FindKnown finder() const;

    IdHash id_hash_;
    ById<std::shared_ptr<Signer>> trusted_{0, id_hash_};
    std::unordered_set<Id, IdHash> revoked_{0, id_hash_};
};

} // namespace clhsm::rsu
