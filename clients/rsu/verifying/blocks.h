// Has messages read in blocks on all cores, while the module checks the signatures of those before.
#pragma once

#include "clients/rsu/trust/claims.h"

#include <deque>

namespace clhsm::rsu {

// A GPU is at its best with a few large batches, and each that is under way costs the module threads that wait.
constexpr std::size_t most_in_a_batch = 131072;

std::size_t threads_for(std::size_t count);

// One thread's share of a batch.
struct Block {
    // For a message whose signature is being checked.
    struct Claimed {
        const Signer* signer = nullptr;
        std::optional<Position> location{};
    };

    void claim(std::size_t place, const Signer& signer, const ShortBytes& data_hash, const SignedMessage& message) {
        claims->set(first_claim + place, signer, data_hash, message.signature);
        claimed[place] = {&signer, message.location};
    }
    bool holds(std::size_t place) const { return claims->holds(first_claim + place); }

    std::size_t begin = 0;
    std::vector<Claimed> claimed; // one for each place
    Claims* claims = nullptr;
    std::size_t first_claim = 0;
};

// It keeps their memory from one run to the next.
class Blocks {
public:
    using Step = std::function<void(Block& block)>;

    // Each block of the `count` goes through `fill`, the module, and `settle`.
    void run(std::size_t count, client::Link& link, const Step& fill, const Step& settle);

private:
    struct Batch {
        Claims claims;
        std::atomic<std::size_t> unfilled{0}; // of its blocks
    };

    std::vector<Block> blocks_;
    std::deque<Batch> batches_;
};

} // namespace clhsm::rsu
