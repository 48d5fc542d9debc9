#include "host/scheduling/corrections.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace clhsm::host {
namespace {

constexpr double hope = 0.8;
// One stall delays all the batches that are under way, and must count once.
constexpr Seconds between_shared_batches(0.25);

// Of what has been seen. Trying a loser again costs a few batches, so the shorter they are the sooner that may be.
Seconds half_life_for(Seconds estimate) { return std::clamp(250 * estimate, Seconds(0.01), Seconds(5)); }

// The nearest power of two.
std::size_t index_of(std::size_t count) {
    return std::min<std::size_t>(std::bit_width(std::max<std::size_t>(count + count * 2 / 5, 1)) - 1U, 24);
}

} // namespace

const Corrections::Size* Corrections::nearest_known(std::size_t count) const {
    const std::size_t index = index_of(count);
    for (std::size_t distance = 0; distance < sizes_.size(); distance++) {
        for (const std::size_t other : {index - distance, index + distance}) {
            if (other < sizes_.size() && sizes_[other].best != 0) return &sizes_[other];
        }
    }
    return nullptr;
}

double Corrections::believed(std::size_t count, Seconds estimate, Clock::time_point now) const {
    const Size* known = nearest_known(count);
    if (known == nullptr) return 1;
    auto sorted = known->latest;
    std::sort(sorted.begin(), sorted.end());
    const double recent = sorted[sorted.size() / 2];
    const double hoped = hope * known->best;
    if (known != &sizes_[index_of(count)]) return hoped;
    return hoped + (recent - hoped) * std::exp2(std::min(0.0, (known->when - now) / half_life_for(estimate)));
}

double Corrections::measured(std::size_t count) const {
    const Size* known = nearest_known(count);
    return known != nullptr ? known->best : 0;
}

void Corrections::observe(std::size_t count, Seconds estimate, Seconds taken, Clock::time_point now, bool was_alone) {
    const double ratio = taken / estimate;
    Size& size = sizes_[index_of(count)];
    if (size.best == 0) {
        // The first batch of a size may have had to start threads or queues, or have met a stall.
        const double nearby = measured(count);
        calibrate(count, nearby != 0 ? std::min(nearby, ratio) : ratio, now);
    } else if (!was_alone && now - size.when < between_shared_batches) {
        return;
    } else if (was_alone && now - size.when > half_life_for(estimate)) {
        size.latest.fill(believed(count, estimate, now));
    }
    std::shift_right(size.latest.begin(), size.latest.end(), 1);
    size.latest.front() = ratio;
    size.best = std::min(size.best, ratio);
    size.when = now;
}

void Corrections::calibrate(std::size_t count, double ratio, Clock::time_point now) {
    Size& size = sizes_[index_of(count)];
    size.best = size.best != 0 ? std::min(size.best, ratio) : ratio;
    size.latest.fill(hope * ratio);
    size.when = now;
}

Bytes Corrections::encoded() const {
    Bytes bytes;
    for (const Size& size : sizes_) append(bytes, bytes_of_value(size.best));
    return bytes;
}

void Corrections::restore(ByteView encoded, Clock::time_point now) {
    if (encoded.size() != sizes_.size() * sizeof(double)) return;
    for (std::size_t index = 0; index < sizes_.size(); index++) {
        double best = 0;
        std::memcpy(&best, &encoded[index * sizeof best], sizeof best);
        if (std::isnormal(best) && best > 0) calibrate(std::size_t{1} << index, best, now);
    }
}

} // namespace clhsm::host
