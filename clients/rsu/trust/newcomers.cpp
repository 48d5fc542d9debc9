#include "clients/rsu/trust/newcomers.h"

namespace clhsm::rsu {
namespace {

std::size_t length_of_chain(const Signer& signer) {
    std::size_t length = 0;
    for (const Signer* link = &signer; link != nullptr; link = link->issuer.get()) length++;
    return length;
}

void share_fault(const Newcomers::Candidate& issuer, Newcomers::Candidate& issued) {
    issued.fault = issuer.fault;
    issued.missing = issuer.missing;
}

} // namespace

Newcomers::Candidate* Newcomers::find(Id id) const {
    const auto found = by_id_.find(id);
    return found != by_id_.end() ? found->second : nullptr;
}

Newcomers::Candidate* Newcomers::add_chain(ByteView certificates) {
    const char* fault = nullptr;
    Reader reader(certificates, fault);
    Edits edits;
    std::vector<Certificate> chain{read_certificate(reader, edits)};
    // Only as far up as is needed, so that a sender cannot have others checked for nothing.
    while (!reader.rest().empty() && reader.is_sound() && (checks_chain_ || chain.back().is_implicit)) {
        const std::optional<Id> wanted = chain.back().issuer;
        if (!wanted || find(*wanted) != nullptr || find_known_(*wanted)) break;
        const Certificate next = read_certificate(reader, edits);
        if (id_of_certificate(next, edits) == wanted) chain.push_back(next);
    }
    if (fault != nullptr) throw std::invalid_argument("a message was changed while it was verified");
    Candidate* added = nullptr;
    for (auto certificate = chain.rbegin(); certificate != chain.rend(); ++certificate) {
        const Candidate* above = std::exchange(added, add({*certificate, edits}));
        if (above != nullptr && above->fault != nullptr) share_fault(*above, *added);
    }
    return added;
}

std::vector<Newcomers::Candidate*> Newcomers::add_each(std::span<const ByteView> certificates) {
    const std::vector<WholeCertificate> all(certificates.begin(), certificates.end());
    std::vector<Id> ids(all.size());
    ById<std::size_t> places;
    for (std::size_t i = 0; i < all.size(); i++) places.emplace(ids[i] = id_of_certificate(all[i], all[i].edits), i);

    std::vector<Candidate*> added(all.size());
    const std::function<Candidate*(std::size_t, std::size_t)> add_after_issuer = [&](std::size_t i, std::size_t depth) {
        if (added[i] != nullptr || find_known_(ids[i]) || (added[i] = find(ids[i])) != nullptr) return added[i];
        const auto issuer = all[i].issuer && depth < max_chain_length ? places.find(*all[i].issuer) : places.end();
        const Candidate* above = issuer != places.end() ? add_after_issuer(issuer->second, depth + 1) : nullptr;
        added[i] = add({all[i], all[i].edits});
        if (above != nullptr && above->fault != nullptr) share_fault(*above, *added[i]);
        return added[i];
    };
    for (std::size_t i = 0; i < all.size(); i++) add_after_issuer(i, 1);
    return added;
}

Newcomers::Prepared::Prepared(const Certificate& certificate, const Edits& edits)
    : signer(std::make_shared<Signer>(certificate, edits)),
      contents_hash(hash_of_canonical(certificate.issuer_hash_size, certificate.to_be_signed, edits)),
      key(certificate.key),
      signature(certificate.signature) {}

Newcomers::Candidate* Newcomers::add(Prepared prepared) {
    Candidate& candidate = candidates_.emplace_back(Candidate{std::move(prepared.signer)});
    if (checks_chain_ || candidate.signer->is_implicit) candidate.fault = link_to_issuer(candidate, prepared);
    if (candidate.fault == nullptr) by_id_.emplace(candidate.signer->id, &candidate);
    return &candidate;
}

// Returns what is wrong, if that shows without any arithmetic.
const char* Newcomers::link_to_issuer(Candidate& candidate, const Prepared& prepared) {
    Signer& signer = *candidate.signer;
    if (!signer.issuer_id) return "its chain ends in a root that is not trusted";
    std::shared_ptr<const Signer> issuer = find_known_(*signer.issuer_id);
    if (!issuer) candidate.issuer = find(*signer.issuer_id);
    if (candidate.issuer != nullptr) issuer = candidate.issuer->signer;
    if (!issuer) candidate.missing = signer.issuer_id;
    if (!issuer) return "a certificate's issuer is not known, or not trusted";
    if (!issuer->is_authority()) return "a certificate's issuer is no authority";
    if (length_of_chain(*issuer) >= max_chain_length) return "its chain has over 8 certificates";
    if (prepared.contents_hash.size != issuer->hash.size ||
        (signer.is_implicit ? size_on(issuer->curve) != 32 : prepared.signature.curve != issuer->curve))
        return "a certificate's algorithms are not its issuer's";

    if (signer.is_implicit) {
        signer.curve = issuer->curve;
        reconstructions_.push_back({signer.curve, ShortBytes::of(prepared.key),
                                    signed_digest(prepared.contents_hash, issuer->hash), issuer->key});
        reconstructed_.push_back(&candidate);
    } else {
        proofs_.push_back({&candidate, prepared.contents_hash, prepared.signature});
    }
    signer.issuer = std::move(issuer);
    return nullptr;
}

// Every issuer is explicit, so all keys are known from the start, and a chain of any length takes one round.
void Newcomers::check(client::Link& link) {
    Claims claims;
    claims.resize(proofs_.size());
    for (std::size_t i = 0; i < proofs_.size(); i++)
        claims.set(i, *proofs_[i].candidate->signer->issuer, proofs_[i].contents_hash, proofs_[i].signature);
    claims.check(link);
    for (std::size_t i = 0; i < proofs_.size(); i++) {
        if (!claims.holds(i)) proofs_[i].candidate->fault = "a certificate's signature is wrong";
    }

    reconstruct_keys(link, reconstructions_);
    for (std::size_t i = 0; i < reconstructed_.size(); i++) {
        reconstructed_[i]->signer->key = reconstructions_[i].key;
        if (reconstructions_[i].key.size == 0) reconstructed_[i]->fault = "its implicit certificate gives no key";
    }
    // An issuer was added before all that it issued.
    for (Candidate& candidate : candidates_) {
        if (candidate.issuer != nullptr && candidate.issuer->fault != nullptr)
            share_fault(*candidate.issuer, candidate);
    }
}

} // namespace clhsm::rsu
