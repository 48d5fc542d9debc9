#include "clients/rsu/verifying/signer_cache.h"

namespace clhsm::rsu {

const std::shared_ptr<const Signer>* SignerCache::find(Id id) const {
    const auto found = signers_.find(id);
    return found != signers_.end() ? &found->second : nullptr;
}

bool SignerCache::drop_one(std::deque<Id>& queue, std::uint32_t now, std::uint32_t silence) {
    constexpr std::size_t most_looks = 8;
    for (std::size_t looks = std::min(most_looks, queue.size()); looks > 0; looks--) {
        const Id id = queue.front();
        const bool is_silent = now - signers_.at(id)->heard.seconds >= silence;
        if (is_silent) signers_.erase(id);
        if (!is_silent) queue.push_back(id);
        queue.pop_front();
        if (is_silent) return true;
    }
    return false;
}

void SignerCache::add(std::shared_ptr<const Signer> signer, std::uint32_t now, bool may_be_kept) {
    const Id id = signer->id;
    signer->heard.seconds = now;
    if (const auto found = signers_.find(id); found != signers_.end()) return void(found->second = std::move(signer));
    const bool is_kept = may_be_kept && (kept_.size() < most_kept_ || drop_one(kept_, now, silence_before_eviction));
    if (!is_kept && overflow_.size() >= most_in_overflow_ && !drop_one(overflow_, now, 2)) drop_one(overflow_, now, 0);
    std::deque<Id>& queue = is_kept ? kept_ : overflow_;
    queue.push_back(id);
    try {
        signers_.emplace(id, std::move(signer));
    } catch (...) {
        queue.pop_back();
        throw;
    }
}

} // namespace clhsm::rsu
