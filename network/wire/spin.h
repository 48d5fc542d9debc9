#pragma once

#include "network/wire/descriptor.h"
#include "support/cores.h"

namespace clhsm::network {

// Waking a core that has gone idle can take as long as a call does. So a thread whose last wait for the other side was
// short keeps its core for the next, unless other threads of this process have work.
class Spin {
public:
    explicit Spin(Clock::duration longest) : longest_(usable_cores() > 1 ? longest : Clock::duration()) {}

    // `wait` gets the time to spin for.
    template <class Wait>
    void wait(bool is_alone, const Wait& wait) {
        const Clock::time_point start = Clock::now();
        wait(is_alone && was_short_ ? longest_ : Clock::duration());
        was_short_ = Clock::now() - start < longest_;
    }

private:
    Clock::duration longest_;
    bool was_short_ = false;
};

} // namespace clhsm::network
