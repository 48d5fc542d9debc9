#pragma once

#include "clhsm.pb.h"
#include "network/wire/frames.h"
#include "network/wire/spin.h"

namespace clhsm::remote {

using network::Clock;
using network::Deadline;
using network::Milliseconds;
using network::Timeouts;
using v1::Reply;
using v1::Request;

// Why a request has no answer.
struct Failure {
    enum Kind {
        none,
        broken,  // it may have been run
        unknown, // the member does not know the application, or does not serve
        unsent,
        busy,
        refused, // the certificate
    };

    Kind kind = none;
    std::string text{};
    bool is_silence = false; // the member has said nothing for too long

    explicit operator bool() const { return kind != none; }
};

// What a thrown ConnectionError means for a request that has been sent, or has not.
Failure failure_of(const network::ConnectionError& error, Failure::Kind kind);

// A connection to one member, for one thread at a time. After a failure it is of no more use.
class Line {
public:
    explicit Line(network::Descriptor socket) : stream_(std::move(socket)) {}

    // `admits` judges the member's fingerprint, if there is TLS.
    Failure start(SSL_CTX* tls, const std::function<bool(const std::string&)>& admits, const Timeouts& timeouts,
                  v1::Welcome& welcome);
    // A member never speaks first, unless it is to close the connection.
    bool has_ended();

    // `is_alone` says that this process has no other call under way.
    Failure exchange(network::FrameKind kind, std::span<const network::Message* const> messages,
                     std::span<network::Message* const> answers, const Timeouts& timeouts, bool is_alone = false);
    Failure exchange(const Request& request, Reply& reply, const Timeouts& timeouts);
    // Waits until the server has closed it too. The destructor does not.
    void close(const Timeouts& timeouts);

private:
    Failure receive(std::span<network::Message* const> answers, const Timeouts& timeouts, bool is_alone);

    network::FrameStream stream_;
    network::Spin spin_{std::chrono::microseconds(250)}; // long enough for any call on a curve
};

} // namespace clhsm::remote
