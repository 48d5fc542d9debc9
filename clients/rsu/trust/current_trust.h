#pragma once

#include "clients/rsu/trust/trust.h"

#include <condition_variable>
#include <functional>

namespace clhsm::rsu {

// The latest Trust. Verifying never waits for a change to it.
class CurrentTrust {
public:
    std::shared_ptr<const Trust> get();
    // Runs `work` on the latest. Callers must take turns.
    void use(const std::function<void(const Trust&)>& work);
    // Puts what `make` makes of the latest in its place, unless that throws. Returns once no work has the old one.
    void replace(const std::function<Trust(const Trust&)>& make);
    void revoke(Id id);

private:
    std::mutex replacing_; // taken before mutex_
    std::mutex mutex_;
    std::condition_variable has_ended_;
    std::uint64_t uses_begun_ = 0;
    std::uint64_t uses_ended_ = 0;
    std::shared_ptr<const Trust> trust_ = std::make_shared<Trust>();
    // They come one at a time by the thousand, so they join a Trust only when it is next wanted.
    std::vector<Id> revocations_;
};

} // namespace clhsm::rsu
