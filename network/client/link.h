#pragma once

#include "network/client/line_pool.h"

#include <deque>
#include <map>

namespace clhsm::remote {

// The way to one member. Any number of threads may call it at once.
//
// A call goes at once, on a connection to itself, until calls of its kind have enough for the member's cores. Later
// ones wait, and go together on the next that is free. One of their threads carries them, so the link needs none.
class Link {
public:
    Link(const network::Address& address, LineSettings settings)
        : is_local_(address.is_local()), lines_(address, std::move(settings)) {}

    LinePool& lines() { return lines_; }
    Failure exchange(const Request& request, Reply& reply, Deadline deadline);
    Failure greet(const v1::Greeting& greeting, v1::Greeting& answer, Deadline deadline, int cancel);

private:
    struct Call;
    using Bundle = std::vector<Call*>;

    // Calls of one kind take about as long as each other, so none is held up by a much slower one.
    struct Kind {
        v1::Function function;
        std::uint64_t mechanism;
        std::uint64_t slot;
        bool is_bundled;

        auto operator<=>(const Kind& other) const = default;
    };

    struct Queue {
        std::deque<Call*> waiting;
        std::size_t lines = 0;
        std::size_t sent = 0; // calls
    };

    std::size_t most_lines(const Kind& kind) const;
    bool withdraw(const Kind& kind, Call& own);
    void carry(const Kind& kind, Queue& queue, const Bundle& bundle, bool is_alone) noexcept;
    Failure send(const Bundle& bundle, bool is_alone);
    Call* form_bundle(const Kind& kind, Queue& queue) const;

    bool is_local_;
    LinePool lines_;
    std::mutex mutex_;
    std::map<Kind, Queue> queues_; // those that have calls
};

} // namespace clhsm::remote
