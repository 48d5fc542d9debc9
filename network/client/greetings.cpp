#include "network/client/greetings.h"

#include "network/client/workers.h"

namespace clhsm::remote {

void greet_all(const Greetings& greetings, Deadline deadline,
               const std::function<void(std::size_t, const v1::Greeting*)>& take,
               const std::function<bool()>& is_enough) {
    std::mutex mutex;
    std::condition_variable ended;
    std::deque<std::pair<std::size_t, std::optional<v1::Greeting>>> answers;
    const network::Cancellation cancellation;
    Workers workers;
    const ScopeExit give_up([&] { cancellation.signal(); });
    for (std::size_t place = 0; place < greetings.size(); place++) {
        workers.post([&, place] {
            const auto& [link, greeting] = greetings[place];
            std::optional<v1::Greeting> answer(std::in_place);
            try {
                if (link->greet(greeting, *answer, deadline, cancellation.number())) answer.reset();
            } catch (const std::exception&) {
                answer.reset();
            }
            const std::lock_guard lock(mutex);
            answers.emplace_back(place, std::move(answer));
            ended.notify_one();
        });
    }
    for (std::size_t left = greetings.size(); left > 0;) {
        std::unique_lock lock(mutex);
        ended.wait_for(lock, Milliseconds(20), [&] { return !answers.empty(); });
        const auto arrived = std::exchange(answers, {});
        lock.unlock();
        for (const auto& [place, answer] : arrived) take(place, answer ? &*answer : nullptr);
        left -= arrived.size();
        if (left > 0 && is_enough()) cancellation.signal();
    }
}

} // namespace clhsm::remote
