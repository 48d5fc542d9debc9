#include "clients/rsu/trust.h"

#include "clients/rsu/curves.h"

namespace clhsm::rsu {
namespace {

struct CertificateList {
    explicit CertificateList(ByteView bytes) {
        const char* fault = nullptr;
        Reader reader(bytes, fault);
        do {
            all.push_back(read_certificate(reader, edits));
        } while (reader.is_sound() && !reader.rest().empty());
        if (fault != nullptr)
            throw Unfit("certificate " + std::to_string(all.size()) +
                        " is no IEEE 1609.2 certificate in COER: " + fault);
    }

    Edits edits;
    std::vector<Certificate> all;
};

} // namespace

const std::shared_ptr<const Signer>* Trust::find(Id id) const {
    const auto found = trusted_.find(id);
    return found != trusted_.end() ? &found->second : nullptr;
}

Newcomers::FindKnown Trust::finder() const {
    return [this](Id id) { return find(id) != nullptr ? *find(id) : nullptr; };
}

bool Trust::is_revoked(const Signer& signer) const {
    for (const Signer* link = &signer; link != nullptr && revoked_; link = link->issuer.get()) {
        if (is_revoked(link->id) || is_revoked(link->twin_id) || (link->issuer_id && is_revoked(*link->issuer_id)))
            return true;
    }
    return false;
}

std::shared_ptr<const Signer> Trust::relinked(const std::shared_ptr<const Signer>& signer) const {
    if (const auto* trusted = find(signer->id)) return *trusted;
    if (!signer->issuer) return signer;
    const auto copy = std::make_shared<Signer>(*signer);
    copy->issuer = relinked(signer->issuer);
    copy->is_granted = is_within_grants(*copy);
    return copy;
}

Trust Trust::with_anchors(ByteView certificates) const {
    const CertificateList list(certificates);
    ById<std::shared_ptr<Signer>> added(0, id_hash_);
    for (const Certificate& certificate : list.all) {
        if (certificate.is_implicit) throw Unfit("an implicit certificate has no key of its own, so trust its issuer");
        const auto signer = std::make_shared<Signer>(certificate, list.edits);
        if (!decode_point(signer->curve, signer->key.view())) throw Unfit("a certificate's key is not on its curve");
        if (find(signer->id) == nullptr) added.emplace(signer->id, signer);
    }

    // An anchor whose issuer is one too stays within that one's time and permissions, in whichever order they came.
    // If that issuer comes later, all the chains are made anew, since readers still have the old ones.
    Trust next = *this;
    const auto gains_issuer = [&](const auto& entry) {
        const Signer& signer = *entry.second;
        return signer.issuer_id && !signer.issuer &&
               (added.contains(*signer.issuer_id) || trusted_.contains(*signer.issuer_id));
    };
    if (std::ranges::any_of(trusted_, gains_issuer)) {
        for (const auto& [id, signer] : trusted_)
            added.emplace(id, std::make_shared<Signer>(*signer)).first->second->issuer.reset();
        next.chains_version_++;
    }
    for (const auto& [id, signer] : added) next.trusted_[id] = signer;
    for (const auto& [id, signer] : added) {
        const auto* issuer = signer->issuer_id ? next.find(*signer->issuer_id) : nullptr;
        const Signer* above = issuer != nullptr ? issuer->get() : nullptr;
        while (above != nullptr && above != signer.get()) above = above->issuer.get();
        if (issuer != nullptr && above == nullptr) signer->issuer = *issuer;
    }
    for (const auto& [id, signer] : added) signer->is_granted = is_within_grants(*signer);
    return next;
}

Trust Trust::with_authorities(ByteView certificates, client::Link& link) const {
    const CertificateList list(certificates);
    Newcomers newcomers(finder(), true, id_hash_);
    std::vector<const Newcomers::Candidate*> candidates(list.all.size());
    // Each pass reaches one step further from the anchors.
    for (std::size_t pass = 1; pass < max_chain_length; pass++) {
        for (std::size_t i = 0; i < candidates.size(); i++) {
            if (candidates[i] != nullptr && candidates[i]->fault == nullptr) continue;
            if (find(id_of(hash_of_certificate(list.all[i], list.edits).view())) == nullptr)
                candidates[i] = newcomers.add_chain(list.all[i].whole);
        }
    }
    newcomers.check(link);
    Trust next = *this;
    for (std::size_t i = 0; i < candidates.size(); i++) {
        if (candidates[i] == nullptr) continue;
        if (candidates[i]->fault != nullptr)
            throw Unfit("certificate " + std::to_string(i + 1) + " is not trusted: " + candidates[i]->fault);
        next.trusted_.emplace(candidates[i]->signer->id, candidates[i]->signer);
    }
    return next;
}

Trust Trust::with_revoked(std::span<const Id> ids) const {
    using Ids = std::unordered_set<Id, IdHash>;
    const auto all = revoked_ ? std::make_shared<Ids>(*revoked_) : std::make_shared<Ids>(0, id_hash_);
    all->insert(ids.begin(), ids.end());
    Trust next = *this;
    next.revoked_ = all;
    return next;
}

Trust Trust::with_revocations_of(const Trust& other) && {
    revoked_ = other.revoked_;
    return std::move(*this);
}

std::shared_ptr<const Signer> Trust::signer_of(ByteView certificate, client::Link& link) const {
    if (CertificateList(certificate).all.size() != 1) throw Unfit("give the unit's own certificate alone");
    Newcomers newcomers(finder(), false, id_hash_);
    const Newcomers::Candidate* candidate = newcomers.add_chain(certificate);
    newcomers.check(link);
    if (candidate->fault != nullptr) throw Unfit(std::string("the certificate gives no key: ") + candidate->fault);
    return candidate->signer;
}

std::shared_ptr<const Trust> CurrentTrust::get() {
    const std::lock_guard lock(mutex_);
    if (!revocations_.empty()) trust_ = std::make_shared<Trust>(trust_->with_revoked(revocations_));
    revocations_ = {};
    return trust_;
}

void CurrentTrust::replace(const std::function<Trust(const Trust&)>& make) {
    const std::lock_guard turn(replacing_);
    Trust next = make(*get());
    const std::lock_guard lock(mutex_);
    trust_ = std::make_shared<Trust>(std::move(next).with_revocations_of(*trust_)); // which may have grown meanwhile
}

void CurrentTrust::revoke(Id id) {
    const std::lock_guard lock(mutex_);
    revocations_.push_back(id);
}

} // namespace clhsm::rsu
