#include "clients/token/session_pool.h"

#include "support/handles.h"

namespace clhsm::client {

std::unique_ptr<TokenSession> SessionPool::take() {
    std::unique_lock lock(mutex_);
    while (idle_.empty() && open_ < limit_) {
        try {
            idle_.reserve(open_ + 1); // so that giving one back cannot fail
            auto session = std::make_unique<TokenSession>(module_, slot_, access_);
            open_++;
            return session;
        } catch (const Error& error) {
            if (error.code() != CKR_SESSION_COUNT || open_ == 0) throw Closed(error.what());
            limit_ = open_;
        }
    }
    returned_.wait(lock, [&] { return !idle_.empty(); });
    std::unique_ptr<TokenSession> session = std::move(idle_.back());
    idle_.pop_back();
    return session;
}

void SessionPool::lend(const std::function<void(const TokenSession&)>& work) {
    std::unique_ptr<TokenSession> session = take();
    const ScopeExit give_back([&] {
        const std::lock_guard lock(mutex_);
        idle_.push_back(std::move(session));
        returned_.notify_one();
    });
    work(*session);
}

} // namespace clhsm::client
