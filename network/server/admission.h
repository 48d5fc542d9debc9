#pragma once

#include "network/server/dispatcher.h"
#include "network/server/group/group.h"
#include "network/server/store_monitor.h"

namespace clhsm::server {

// Decides whether this member serves a caller now, however the caller has come. clhsm.proto explains the statuses. Any
// number of threads may call it at once.
class Admission {
public:
    // A stream or a connection, which counts against its client's limit for as long as this lives.
    struct Caller {
        std::shared_ptr<Account> account;
        std::optional<Share> stream;
    };

    Admission(Dispatcher& dispatcher, Accounts& accounts, Group& group, const StoreMonitor& monitor, IdleWatch& idle,
              const ClientLimits& limits)
        : dispatcher_(dispatcher),
          accounts_(accounts),
          group_(group),
          monitor_(monitor),
          idle_(idle),
          limits_(limits) {}

    Condition condition();
    // From now on, no stream gets another request run.
    void drain() { is_draining_ = true; }
    bool is_draining() const { return is_draining_; }

    // TLS has checked that a certificate is the authority's. Only a Unix socket has none. `peer` is for the log.
    grpc::Status admit(const std::optional<std::string>& fingerprint, std::string_view peer, Caller& caller);
    // When a caller has gone, so that the metrics follow.
    void note_departure() { idle_.note_work(); }
    // These are asked at each request, since the process may have been paused past its lease.
    grpc::Status check_lease(std::uint64_t promotion);
    // With no promotion, it leaves the lease to the caller.
    grpc::Status check_request(const Account& account, std::optional<std::uint64_t> promotion);
    grpc::Status check_certificate(const Account& account);

    void answer_greeting(const v1::Greeting& greeting, v1::Greeting& reply);
    // The same, and more if it is another member's.
    void answer_over_grpc(grpc::ServerContext& context, const v1::Greeting& greeting, v1::Greeting& reply);

private:
    grpc::Status refuse_certificate(std::string_view client, const char* reason);

    Dispatcher& dispatcher_;
    Accounts& accounts_;
    Group& group_;
    const StoreMonitor& monitor_;
    IdleWatch& idle_;
    ClientLimits limits_;
    std::atomic<bool> is_draining_{false};
};

inline grpc::Status unknown_application() { return {grpc::NOT_FOUND, "this member does not have the application"}; }

} // namespace clhsm::server
