#pragma once

#include "network/server/admission.h"
#include "network/wire/frames.h"

namespace clhsm::server {

// Serves the module's connections, each on a thread of its own. Any number of threads may call it at once.
class Connections {
public:
    Connections(Dispatcher& dispatcher, Admission& admission, const ClientLimits& limits)
        : dispatcher_(dispatcher), admission_(admission), limits_(limits) {}
    Connections(const Connections&) = delete;
    Connections& operator=(const Connections&) = delete;
    // Ends all, and waits for the requests that are running.
    ~Connections();

    // Throws if there is no thread for it.
    void take(std::unique_ptr<network::FrameStream> stream, std::string peer);
    // Those of revoked clients and, while the server drains, all that are between requests.
    void end_idle();
    bool is_empty();

private:
    struct Connection;

    void serve(Connection& connection);
    grpc::Status admit(Connection& connection, Admission::Caller& caller);
    grpc::Status answer_frame(Connection& connection, const std::shared_ptr<Account>& account,
                              Dispatcher::Anchor& anchor);
    static void welcome(Connection& connection);
    void greet_stranger(Connection& connection);
    void answer_greeting(Connection& connection, const network::Frame& frame);
    void begin_work(Connection& connection);
    static void answer(Connection& connection, std::span<const network::Message* const> answers);
    Periodic::Pause send_heartbeats();

    Dispatcher& dispatcher_;
    Admission& admission_;
    ClientLimits limits_;
    std::atomic<std::size_t> at_work_{0};
    std::atomic<std::size_t> strangers_{0};

    std::mutex mutex_;
    std::condition_variable emptied_;
    std::set<Connection*> all_;
    std::atomic<bool> heart_is_awake_{false};
    Periodic heart_{[this] { return send_heartbeats(); }};
};

} // namespace clhsm::server
