// gRPC, as the rest of the client sees it.
#pragma once

#include "clhsm.pb.h"
#include "host/threads/clock.h"

#include <functional>
#include <memory>
#include <mutex>

namespace grpc {
class Channel;
} // namespace grpc

namespace clhsm::remote {

using host::Clock;
using Milliseconds = std::chrono::milliseconds;
using Deadline = Clock::time_point;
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

    explicit operator bool() const { return kind != none; }
};

// True once gRPC has ended its threads, which it does soon after the process's last channel has gone.
bool transport_has_ended();

// A stream of requests to one member, for one thread at a time.
class Line {
public:
    virtual ~Line() = default;
    // After a failure it is of no more use.
    virtual Failure exchange(const Request& request, Reply& reply, Deadline deadline) = 0;
    // Waits until the server has ended the stream too. The destructor does not.
    virtual void close(Deadline deadline) = 0;
};

// Greets all at once. `take` gets each one's place and answer, which is null if it has none. The rest are given up at
// the deadline, or once `is_enough`.
void greet_all(const std::vector<std::pair<std::shared_ptr<grpc::Channel>, v1::Greeting>>& greetings, Deadline deadline,
               const std::function<void(std::size_t, const v1::Greeting*)>& take,
               const std::function<bool()>& is_enough);

// A channel, with the streams that are open on it. Any number of threads may call it at once.
class Link {
public:
    Link(std::shared_ptr<grpc::Channel> channel, bool is_balanced)
        : channel_(std::move(channel)), is_balanced_(is_balanced) {}

    // Connects, if need be. It gives up at once on a member that refuses.
    Failure reach(Deadline deadline);

    std::unique_ptr<Line> open();
    // On a stream that no other thread is using, which takes half the time of a lone call.
    Failure exchange(const Request& request, Reply& reply, Deadline deadline);
    // A lone call, which gRPC repeats on other members until one answers.
    Failure call(const Request& request, Reply& reply, Deadline deadline);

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
