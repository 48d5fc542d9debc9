// The work that goes to the module: signatures to verify, and implicit certificates' keys to reconstruct.
#pragma once

#include "clients/rsu/trust/signer.h"
#include "clients/token/link.h"

namespace clhsm::rsu {

// Numbered places, each for one signature or none.
class Claims {
public:
    // Empties it.
    void resize(std::size_t count);
    // The signer must be on the signature's curve. Threads may set different places at once.
    void set(std::size_t place, const Signer& signer, const ShortBytes& data_hash, const Signature& signature);
    // The key is compressed.
    void set_digest(std::size_t place, const ShortBytes& key, const ShortBytes& digest, const Signature& signature);
    void check(client::Link& link);
    bool holds(std::size_t place) const { return statuses_[place] == CKR_OK; }

    // Waits for the module's devices, and names those that would take so many.
    static std::string warm_up(client::Link& link, std::size_t count);

private:
    static constexpr std::size_t key_size = 33;
    struct Other {
        std::size_t place;
        Curve curve;
        ShortBytes key;
        ShortBytes digest;
        Bytes signature;
    };

    void check_in_batches(const client::TokenSession& session);
    void check_one_by_one(const client::TokenSession& session);

    // P-256's lie in columns. An empty place has a key of no length, which the module refuses at a glance.
    // Their data is the pair of hashes, since a GPU hashes that for nothing.
    Bytes keys_, hashes_, signatures_;
    std::vector<std::uint32_t> key_sizes_, statuses_;
    std::mutex others_mutex_;
    std::vector<Other> others_;
};

// For one that comes alone.
bool is_signed_by(client::Link& link, const Signer& signer, const ShortBytes& data_hash, const Signature& signature);
bool is_signed_by(client::Link& link, const Signer& signer, const Envelope& envelope);

struct Reconstruction {
    Curve curve{};
    ShortBytes point, digest, issuer_key;
    ShortBytes key{}; // the result, which is empty if there is none
};

void reconstruct_keys(client::Link& link, std::span<Reconstruction> all);

} // namespace clhsm::rsu
