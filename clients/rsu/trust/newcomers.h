// Certificates that are met for the first time, checked together.
#pragma once

#include "clients/rsu/trust/claims.h"
#include "clients/rsu/trust/signer.h"

#include <deque>
#include <functional>

namespace clhsm::rsu {

class Newcomers {
public:
    struct Candidate {
        // Its fault, with the issuer that is missing.
        std::string reason() const { return fault + (missing ? " (" + hex_of(*missing) + ")" : ""); }

        std::shared_ptr<Signer> signer;
        const char* fault = nullptr; // why it is not trusted
        std::optional<Id> missing{}; // the issuer for want of which
        Candidate* issuer = nullptr; // if that is new too
        bool is_learned = false;
    };
    // The dear part of adding one, which any thread may do beforehand.
    struct Prepared {
        Prepared(const Certificate& certificate, const Edits& edits);

        std::shared_ptr<Signer> signer;
        ShortBytes contents_hash; // with the issuer's algorithm
        Point key;
        Signature signature;
    };
    using FindKnown = std::function<std::shared_ptr<const Signer>(Id)>;

    Newcomers(FindKnown find_known, bool checks_chain)
        : find_known_(std::move(find_known)), checks_chain_(checks_chain) {}

    Candidate* find(Id id) const;
    // Certificates that have been read once, end to end, each the issuer of the one before. Returns the first.
    Candidate* add_chain(ByteView certificates);
    Candidate* add(Prepared prepared);
    // The same in any order, each on its own. Gives null for those that are known.
    std::vector<Candidate*> add_each(std::span<const ByteView> certificates);
    // Afterwards each has either a fault or a key. That an implicit one has a key proves nothing yet.
    void check(client::Link& link);

private:
    struct Proof {
        Candidate* candidate = nullptr;
        ShortBytes contents_hash;
        Signature signature;
    };

    const char* link_to_issuer(Candidate& candidate, const Prepared& prepared);

    FindKnown find_known_;
    bool checks_chain_;
    std::deque<Candidate> candidates_;
    ById<Candidate*> by_id_; // without those whose issuer is unknown, which a later message may bring
    std::vector<Proof> proofs_;
    std::vector<Reconstruction> reconstructions_;
    std::vector<Candidate*> reconstructed_;
};

} // namespace clhsm::rsu
