#pragma once

#include "host/threads/clock.h"
#include "support/bytes.h"

#include <array>

namespace clhsm::host {

// How a back end's real times for one operation compare with its own estimates, at each power of two of batch size.
//
// A back end is measured only when it is chosen, so beliefs lean to the hopeful side: one that loses narrowly, or
// lost while it was disturbed, is tried again. One that has never come near is not, since a trial costs a real batch.
class Corrections {
public:
    // What to multiply the estimate by.
    double believed(std::size_t count, Seconds estimate, Clock::time_point now) const;
    // The best that was seen at the nearest size, with no hope added. 0 if nothing has been measured.
    double measured(std::size_t count) const;

    // A batch that shared its processor says less, and few of those count.
    void observe(std::size_t count, Seconds estimate, Seconds taken, Clock::time_point now, bool was_alone = true);
    // The time taken over the estimate, from a trial run. Real batches soon replace it.
    void calibrate(std::size_t count, double ratio, Clock::time_point now);

    Bytes encoded() const;
    // Anything else than what `encoded` gave is ignored.
    void restore(ByteView encoded, Clock::time_point now);

private:
    struct Size {
        std::array<double, 5> latest{}; // the median counts, so that two slow batches in a row change nothing
        double best = 0;
        Clock::time_point when{};
    };

    const Size* nearest_known(std::size_t count) const;

    std::array<Size, 25> sizes_{};
};

} // namespace clhsm::host
