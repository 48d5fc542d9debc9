#pragma once

#include "clients/rsu/signer.h"

#include <deque>

namespace clhsm::rsu {

// The signers that have been learned from messages, in bounded memory.
//
// A signer keeps its seat until it has been silent for five minutes, whatever else comes. Newcomers that find no seat
// share standing room of an eighth as many, where the longest silent makes way.
// Any number of threads may find at once, while none adds.
class SignerCache {
public:
    static constexpr std::uint32_t silence_that_frees_a_seat = 300;

    explicit SignerCache(std::size_t seats) : most_seated_(seats), most_standing_(seats / 8 + 1) {}

    const std::shared_ptr<const Signer>* find(Id id) const;
    // `now` is in seconds. One that is of no use just now, such as an expired one, `may_sit` not.
    void add(std::shared_ptr<const Signer> signer, std::uint32_t now, bool may_sit);
    std::size_t size() const { return signers_.size(); }

private:
    // Drops the first of a few that has been silent since then. The others go to the back.
    bool drop_one(std::deque<Id>& queue, std::uint32_t now, std::uint32_t silence);

    std::size_t most_seated_;
    std::size_t most_standing_;
    ById<std::shared_ptr<const Signer>> signers_;
    std::deque<Id> seated_;
    std::deque<Id> standing_;
};

} // namespace clhsm::rsu
