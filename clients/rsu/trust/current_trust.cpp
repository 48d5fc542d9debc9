#include "clients/rsu/trust/current_trust.h"

namespace clhsm::rsu {

std::shared_ptr<const Trust> CurrentTrust::get() {
    const std::lock_guard lock(mutex_);
    if (!revocations_.empty()) trust_ = std::make_shared<Trust>(trust_->with_revoked(revocations_));
    revocations_ = {};
    return trust_;
}

void CurrentTrust::use(const std::function<void(const Trust&)>& work) {
    const auto count = [&](std::uint64_t& uses) {
        const std::lock_guard lock(mutex_);
        uses++;
        has_ended_.notify_all();
    };
    count(uses_begun_);
    const ScopeExit end([&] { count(uses_ended_); });
    work(*get());
}

void CurrentTrust::replace(const std::function<Trust(const Trust&)>& make) {
    const std::lock_guard turn(replacing_);
    const std::shared_ptr<const Trust> old = get(); // so that it is this thread that frees its tables
    const Trust next = make(*old);
    std::unique_lock lock(mutex_);
    trust_ = std::make_shared<Trust>(next.with_revoked_of(*trust_)); // which may have grown meanwhile
    has_ended_.wait(lock, [&, begun = uses_begun_] { return uses_ended_ >= begun; });
}

void CurrentTrust::revoke(Id id) {
    const std::lock_guard lock(mutex_);
    revocations_.push_back(id);
}

} // namespace clhsm::rsu
