#pragma once

#include "clients/token/session.h"

#include <condition_variable>
#include <functional>
#include <mutex>

namespace clhsm::client {

// Sessions on one token, opened as more threads need one at once.
class SessionPool {
public:
    static constexpr std::size_t most_sessions = 256;

    // No session could be opened.
    struct Closed : std::runtime_error {
        using std::runtime_error::runtime_error;
    };

    SessionPool(const Module& module, CK_SLOT_ID slot, TokenSession::Access access)
        : module_(module), slot_(slot), access_(access) {}

    // Gives `work` a session of its own. At the pool's limit or the token's, it waits for one.
    void lend(const std::function<void(const TokenSession&)>& work);

private:
    std::unique_ptr<TokenSession> take();

    const Module& module_;
    CK_SLOT_ID slot_;
    TokenSession::Access access_;
    std::mutex mutex_;
    std::condition_variable returned_;
    std::vector<std::unique_ptr<TokenSession>> idle_;
    std::size_t open_ = 0;
    std::size_t limit_ = most_sessions;
};

} // namespace clhsm::client
