#include "network/server/connections.h"

#include "emulator/audit/actor.h"
#include "network/wire/spin.h"

#include <sys/socket.h>

namespace clhsm::server {
namespace {

using namespace std::chrono_literals;
using network::FrameKind;
using network::Message;

// For a frame that has begun.
constexpr network::Timeouts in_transit{.silence = 60s};
// A client waits at least 600 ms for a sign of life.
constexpr Periodic::Pause heartbeat_period = 100ms;
constexpr std::size_t largest_greeting = std::size_t{1} << 20;

FrameKind kind_of(const grpc::Status& rejection) {
    return rejection.error_code() == grpc::PERMISSION_DENIED    ? FrameKind::denied
           : rejection.error_code() == grpc::RESOURCE_EXHAUSTED ? FrameKind::busy
                                                                : FrameKind::not_serving;
}

// Empty over TCP.
std::string actor_behind(network::FrameStream& stream) {
    ucred peer{};
    socklen_t size = sizeof peer;
    const bool is_known =
        !stream.has_tls() && getsockopt(stream.socket().number(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
    return is_known ? emulator::local_actor(peer.uid, peer.pid) : "";
}

void require_frame(bool is_sound) {
    if (!is_sound) throw network::ConnectionError("the frame is malformed");
}

} // namespace

struct Connections::Connection {
    std::unique_ptr<network::FrameStream> stream;
    std::string peer;
    std::shared_ptr<const Account> account{}; // under the lock of all connections
    std::atomic<bool> is_idle{false};

    // While its own thread is at work on a frame, the stream is lent for heartbeats.
    std::mutex mutex{};
    std::optional<network::Clock::time_point> at_work_since{};

    void end() const { shutdown(stream->socket().number(), SHUT_RDWR); }
    void end_work() {
        const std::lock_guard lock(mutex);
        at_work_since.reset();
    }
};

Connections::~Connections() {
    std::unique_lock lock(mutex_);
    for (const Connection* connection : all_) connection->end();
    emptied_.wait(lock, [&] { return all_.empty(); });
}

void Connections::take(std::unique_ptr<network::FrameStream> stream, std::string peer) {
    std::unique_ptr<Connection> connection(new Connection{std::move(stream), std::move(peer)});
    const std::lock_guard lock(mutex_);
    const auto place = all_.insert(connection.get()).first;
    try {
        std::thread([this, own = std::move(connection)]() mutable {
            serve(*own);
            const std::lock_guard leaving(mutex_);
            all_.erase(own.get());
            own.reset();
            emptied_.notify_all();
        }).detach();
    } catch (const std::exception&) {
        all_.erase(place);
        throw;
    }
}

bool Connections::is_empty() {
    const std::lock_guard lock(mutex_);
    return all_.empty();
}

void Connections::end_idle() {
    const std::lock_guard lock(mutex_);
    for (const Connection* connection : all_) {
        const std::shared_ptr<const Account>& account = connection->account;
        if ((account && account->is_revoked()) || (admission_.is_draining() && connection->is_idle)) connection->end();
    }
}

void Connections::begin_work(Connection& connection) {
    {
        const std::lock_guard lock(connection.mutex);
        connection.at_work_since = network::Clock::now();
    }
    if (!heart_is_awake_ && !heart_is_awake_.exchange(true)) heart_.wake();
}

Periodic::Pause Connections::send_heartbeats() {
    heart_is_awake_ = false;
    const std::lock_guard lock(mutex_);
    const network::Clock::time_point now = network::Clock::now();
    for (Connection* connection : all_) {
        const std::lock_guard lent(connection->mutex);
        if (!connection->at_work_since) continue;
        heart_is_awake_ = true;
        try {
            if (now - *connection->at_work_since >= heartbeat_period / 2)
                connection->stream->send_frame(FrameKind::heartbeat, "", {now});
        } catch (const std::exception&) {
            connection->end();
        }
    }
    return heart_is_awake_ ? heartbeat_period : Periodic::until_woken;
}

void Connections::answer(Connection& connection, std::span<const Message* const> answers) {
    connection.end_work();
    connection.stream->send_frame(FrameKind::answers, answers, in_transit);
}

grpc::Status Connections::admit(Connection& connection, Admission::Caller& caller) {
    const network::FrameStream& stream = *connection.stream;
    grpc::Status status = admission_.admit(stream.has_tls() ? std::optional(stream.peer_fingerprint()) : std::nullopt,
                                           connection.peer, caller);
    if (!status.ok()) {
        // A list of clients that is out of date must turn no one away for good.
        const grpc::Status lease = admission_.check_lease(0);
        greet_stranger(connection);
        return lease.ok() ? status : lease;
    }
    std::unique_lock lock(mutex_);
    connection.account = caller.account;
    lock.unlock();
    welcome(connection);
    return status;
}

void Connections::welcome(Connection& connection) {
    v1::Welcome welcome;
    welcome.set_cores(static_cast<std::uint32_t>(usable_cores()));
    answer(connection, std::array<const Message*, 1>{&welcome});
}

// A client that is turned away may still learn where the group stands, and so which member's word is the last.
void Connections::greet_stranger(Connection& connection) {
    const Share thread(strangers_, 1, 64);
    if (!thread.is_granted()) return;
    welcome(connection);
    const network::Frame frame = connection.stream->receive_frame(limits_.message_size(), {network::Clock::now() + 5s});
    if (frame.kind == FrameKind::greeting) answer_greeting(connection, frame);
}

void Connections::answer_greeting(Connection& connection, const network::Frame& frame) {
    const ByteView bytes = frame.parts.front();
    v1::Greeting greeting;
    v1::Greeting reply;
    require_frame(frame.parts.size() == 1 && bytes.size() <= largest_greeting &&
                  greeting.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())));
    connection.stream->drop_frame();
    admission_.answer_greeting(greeting, reply);
    answer(connection, std::array<const Message*, 1>{&reply});
}

grpc::Status Connections::answer_frame(Connection& connection, const std::shared_ptr<Account>& account,
                                       Dispatcher::Anchor& anchor) {
    const network::Frame frame = connection.stream->receive_frame(limits_.message_size(), in_transit);
    if (frame.kind == FrameKind::greeting) {
        answer_greeting(connection, frame);
        return grpc::Status::OK;
    }

    std::size_t size = 0;
    for (const ByteView part : frame.parts) size += part.size();
    require_frame(frame.kind == FrameKind::requests && (frame.parts.size() == 1 || size <= network::largest_bundle));
    std::vector<v1::Request> requests(frame.parts.size());
    std::vector<v1::Reply> replies(requests.size());
    std::vector<const Message*> answers;
    std::uint64_t promotion = 0;
    for (std::size_t place = 0; place < requests.size(); place++) {
        decode_request(frame.parts[place], requests[place]);
        promotion = std::max(promotion, requests[place].promotion());
        answers.push_back(&replies[place]);
    }
    connection.stream->drop_frame();

    begin_work(connection);
    // An administrator is most needed where the server does not serve.
    const bool needs_lease = requests.size() > 1 || requests.front().function() != v1::ADMINISTER;
    if (grpc::Status status = admission_.check_request(*account, needs_lease ? std::optional(promotion) : std::nullopt);
        !status.ok())
        return status;
    if (!dispatcher_.answer(account, requests, replies, &anchor)) return unknown_application();
    answer(connection, answers);
    return grpc::Status::OK;
}

void Connections::serve(Connection& connection) try {
    const ScopeExit last([&] { admission_.note_departure(); });
    Admission::Caller caller;
    Dispatcher::Anchor anchor{actor_behind(*connection.stream)};
    network::Spin spin(50us); // in which a program that makes one call after another has sent the next
    grpc::Status status = admit(connection, caller);
    while (status.ok()) {
        connection.is_idle = true;
        spin.wait(at_work_ == 0, [&](network::Clock::duration time) { connection.stream->await_frame({}, time); });
        connection.is_idle = false;
        const Share at_work(at_work_, 1, SIZE_MAX);
        status = answer_frame(connection, caller.account, anchor);
    }
    connection.end_work();
    connection.stream->send_frame(kind_of(status), status.error_message(), in_transit);
} catch (const std::exception&) { // the client has gone, or does not keep to the protocol
    connection.end_work();
}

} // namespace clhsm::server
