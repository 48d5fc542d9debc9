#include "clients/rsu/signer_cache.h"

namespace clhsm::rsu {

const std::shared_ptr<const Signer>* SignerCache::find(Id id) const {
    const auto found = signers_.find(id);
    return found != signers_.end() ? &found->second : nullptr;
}

bool SignerCache::drop_one(std::deque<Id>& queue, std::uint32_t now, std::uint32_t silence) {
    constexpr std::size_t most_looks = 8;
    for (std::size_t looks = std::min(most_looks, queue.size()); looks > 0; looks--) {
        const Id id = queue.front();
        const bool is_silent = now - signers_.at(id)->heard >= silence;
        if (is_silent) signers_.erase(id);
        if (!is_silent) queue.push_back(id);
        queue.pop_front();
        if (is_silent) return true;
    }
    return false;
}

void SignerCache::add(std::shared_ptr<const Signer> signer, std::uint32_t now, bool may_sit) {
    const Id id = signer->id;
    if (signers_.contains(id)) return;
    signer->heard = now;
    const bool sits = may_sit && (seated_.size() < most_seated_ || drop_one(seated_, now, silence_that_frees_a_seat));
    if (!sits && standing_.size() >= most_standing_ && !drop_one(standing_, now, 2)) drop_one(standing_, now, 0);
    std::deque<Id>& queue = sits ? seated_ : standing_;
    queue.push_back(id);
    try {
        signers_.emplace(id, std::move(signer));
    } catch (...) {
        queue.pop_back();
        throw;
    }
}

} // namespace clhsm::rsu
