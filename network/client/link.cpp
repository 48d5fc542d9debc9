#include "network/client/link.h"

#include "host/core/supply.h"
#include "host/threads/waiter.h"

namespace clhsm::remote {
namespace {

using network::Message;

constexpr std::size_t largest_bundled = 8192;
// For calls that go alone. It bounds the descriptors that a program with thousands of threads gives up.
constexpr std::size_t most_unbundled = 64;

} // namespace

struct Link::Call {
    const Request& request;
    Reply& reply;
    Deadline deadline;
    std::size_t size;

    // Another thread sets one of these two, and then wakes it.
    Failure failure{};
    Bundle to_carry{};
    host::Waiter waiter{};
};

// A connection spends part of its time with no core of the server's at work for it, and more so over a network.
std::size_t Link::most_lines(const Kind& kind) const {
    const std::size_t cores = lines_.server_cores();
    return kind.is_bundled ? std::max<std::size_t>(cores + cores / 2, is_local_ ? 4 : 8) : most_unbundled;
}

Failure Link::exchange(const Request& request, Reply& reply, Deadline deadline) {
    Call own{request, reply, deadline, request.function() == v1::OPERATE ? request.ByteSizeLong() : SIZE_MAX};
    const Kind kind{request.function(), request.mechanism().type(), request.slot(), own.size <= largest_bundled};
    own.to_carry.reserve(1);
    std::unique_lock lock(mutex_);
    Queue& queue = queues_[kind];
    bool is_alone = false;
    if (queue.lines < most_lines(kind)) {
        is_alone = is_local_ && queue.lines == 0 && queues_.size() == 1;
        queue.lines++;
        queue.sent++;
        lock.unlock();
        own.to_carry.push_back(&own);
    } else {
        queue.waiting.push_back(&own);
        lock.unlock();
        if (!own.waiter.wait_until(deadline) && withdraw(kind, own))
            return {Failure::unsent, "it does not answer within timeout_ms"};
    }
    if (!own.to_carry.empty()) carry(kind, queue, own.to_carry, is_alone);
    return std::move(own.failure);
}

// If it is too late for that, this waits for the call's bundle, which ends by the call's deadline.
bool Link::withdraw(const Kind& kind, Call& own) {
    std::unique_lock lock(mutex_);
    const auto found = queues_.find(kind);
    if (found != queues_.end() && std::erase(found->second.waiting, &own) != 0) return true;
    lock.unlock();
    own.waiter.wait();
    return false;
}

// Gives the call that is to carry it. A bundle takes no more than its share, so that all of the member's cores get
// work.
Link::Call* Link::form_bundle(const Kind& kind, Queue& queue) const {
    Call* first = queue.waiting.front();
    const std::size_t share = host::divide_up(queue.waiting.size() + queue.sent, most_lines(kind));
    Bundle& bundle = first->to_carry;
    std::size_t most = kind.is_bundled ? std::min({share, queue.waiting.size(), network::most_bundled}) : 1;
    try {
        bundle.reserve(most);
    } catch (const std::bad_alloc&) {
        most = 1;
    }
    for (std::size_t size = 0; bundle.size() < most && size + largest_bundled <= network::largest_bundle;) {
        size += bundle.emplace_back(queue.waiting.front())->size;
        queue.waiting.pop_front();
    }
    queue.sent += bundle.size();
    return first;
}

// The bundle's first call is this thread's. The others' threads must be woken whatever happens.
void Link::carry(const Kind& kind, Queue& queue, const Bundle& bundle, bool is_alone) noexcept {
    const Failure failure = send(bundle, is_alone);
    std::unique_lock lock(mutex_);
    queue.sent -= bundle.size();
    // Each of them would otherwise wait for the same silence again.
    for (; failure.is_silence && !queue.waiting.empty(); queue.waiting.pop_front()) {
        queue.waiting.front()->failure = {Failure::unsent, failure.text};
        queue.waiting.front()->waiter.wake({});
    }
    Call* next = queue.waiting.empty() ? nullptr : form_bundle(kind, queue);
    if (next == nullptr && --queue.lines == 0) queues_.erase(kind);
    lock.unlock();

    if (next != nullptr) next->waiter.wake({});
    for (Call* call : bundle) {
        if (failure) call->failure = failure;
        if (call != bundle.front()) call->waiter.wake({});
    }
}

Failure Link::send(const Bundle& bundle, bool is_alone) try {
    std::vector<const Message*> requests(bundle.size());
    std::vector<Message*> replies(bundle.size());
    std::ranges::transform(bundle, requests.begin(), [](Call* call) { return &call->request; });
    std::ranges::transform(bundle, replies.begin(), [](Call* call) { return &call->reply; });
    const Timeouts timeouts = lines_.timeouts(std::ranges::min(bundle, {}, &Call::deadline)->deadline);
    return lines_.lend(timeouts, [&](Line& line) {
        return line.exchange(network::FrameKind::requests, requests, replies, timeouts, is_alone);
    });
} catch (const std::exception& error) {
    return {Failure::broken, error.what()};
}

Failure Link::greet(const v1::Greeting& greeting, v1::Greeting& answer, Deadline deadline, int cancel) {
    const Timeouts timeouts = lines_.timeouts(deadline, cancel);
    return lines_.lend(timeouts, [&](Line& line) {
        return line.exchange(network::FrameKind::greeting, std::array<const Message*, 1>{&greeting},
                             std::array<Message*, 1>{&answer}, timeouts);
    });
}

} // namespace clhsm::remote
