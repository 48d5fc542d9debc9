// gRPC, as the rest of the client sees it.
#pragma once

#include "clhsm.pb.h"
#include "host/clock.h"

#include <memory>
#include <mutex>

namespace grpc {
class Channel;
} // namespace grpc

namespace clhsm::remote {

using host::Clock;
using Milliseconds = std::chrono::milliseconds;
using v1::Reply;
using v1::Request;

// Why a request has no answer.
struct Failure {
    enum Kind {
        none,
        broken,  // it may have been run
        unknown, // the member does not know the application
        busy,
        refused, // the certificate
    };

    Kind kind = none;
    std::string text{};

    explicit operator bool() const { return kind != none; }
};

// True once gRPC has ended its threads, which it does soon after the process's last channel has gone.
bool transport_has_ended();

// A stream of requests to one member, for one thread at a time.
class Line {
public:
    virtual ~Line() = default;
    // After a failure it is of no more use.
    virtual Failure exchange(const Request& request, Reply& reply) = 0;
    // Waits until the server has ended the stream too. The destructor does not.
    virtual void close() = 0;
};

// A channel, with the streams that are open on it. Any number of threads may call it at once.
class Link {
public:
    Link(std::shared_ptr<grpc::Channel> channel, bool is_balanced)
        : channel_(std::move(channel)), is_balanced_(is_balanced) {}

    // Connects, if need be. It gives up at once on a member that refuses.
    Failure reach(Milliseconds patience);

    std::unique_ptr<Line> open();
    // On a stream that no other thread is using, which takes half the time of a lone call.
    Failure exchange(const Request& request, Reply& reply);
    // A lone call, which gRPC repeats on other members until one answers. With no patience it has no deadline.
    Failure call(const Request& request, Reply& reply, Milliseconds patience = {}, std::string* member = nullptr);

    // Must be called several times within the silence: gRPC reads the answers to its pings only while some thread waits
    // on it.
    void tend();

private:
    struct Idle {
        std::unique_ptr<Line> line;
        Clock::time_point until;
    };

    std::shared_ptr<grpc::Channel> channel_;
    bool is_balanced_;
    std::mutex mutex_;
    std::vector<Idle> idle_;
};

} // namespace clhsm::remote
