// What the operator has said: which certificates are trusted, and which are revoked.
#pragma once

#include "clients/rsu/newcomers.h"

#include <mutex>
#include <unordered_set>

namespace clhsm::rsu {

// It never changes, so any number of threads may read it. A change makes another.
class Trust {
public:
    // These take certificates end to end, all or none, and throw Unfit.
    Trust with_anchors(ByteView certificates) const;
    Trust with_authorities(ByteView certificates, client::Link& link) const;
    Trust with_revoked(std::span<const Id> ids) const;
    Trust with_revocations_of(const Trust& other) &&;

    const std::shared_ptr<const Signer>* find(Id id) const;
    bool is_revoked(Id id) const { return revoked_ && revoked_->contains(id); }
    // It, or any certificate above it.
    bool is_revoked(const Signer& signer) const;
    const IdHash& id_hash() const { return id_hash_; }
    // It changes when a trusted certificate gains an issuer. Signers that were learned before must then be relinked.
    std::uint64_t chains_version() const { return chains_version_; }
    // The same signer, with a chain that leads through this Trust's certificates.
    std::shared_ptr<const Signer> relinked(const std::shared_ptr<const Signer>& signer) const;

    // Without checking its chain. Throws Unfit if it is malformed, or implicit with an issuer that is not known.
    std::shared_ptr<const Signer> signer_of(ByteView certificate, client::Link& link) const;

private:
    Newcomers::FindKnown finder() const;

    IdHash id_hash_;
    ById<std::shared_ptr<const Signer>> trusted_{0, id_hash_};
    std::shared_ptr<const std::unordered_set<Id, IdHash>> revoked_; // null while there are none
    std::uint64_t chains_version_ = 0;
};

// The latest Trust. Changing it and verifying under it never wait for each other.
class CurrentTrust {
public:
    std::shared_ptr<const Trust> get();
    // Puts the certificates of what `make` makes of the latest in its place, unless that throws.
    void replace(const std::function<Trust(const Trust&)>& make);
    void revoke(Id id);

private:
    std::mutex replacing_; // taken before mutex_
    std::mutex mutex_;
    std::shared_ptr<const Trust> trust_ = std::make_shared<Trust>();
    // They come one at a time by the thousand, so they join a Trust only when it is next wanted.
    std::vector<Id> revocations_;
};

} // namespace clhsm::rsu
