#include "host/scheduling/gathering_policy.h"

#include <algorithm>
#include <utility>

namespace clhsm::host {
namespace {

constexpr unsigned ways = 3;
constexpr Seconds period(0.04);
// A trial of a slower way then costs a hundredth or two.
constexpr unsigned periods_between_trials = 30;

} // namespace

Gathering GatheringPolicy::way_for(Clock::time_point now, std::uint32_t calls) {
    if (now - period_start_.load() >= period) end_period(now, calls);
    return way_;
}

void GatheringPolicy::end_period(Clock::time_point now, std::uint32_t calls) {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    const Seconds length = now - period_start_.load();
    if (!lock || length < period) return;
    period_start_ = now;
    const auto made = static_cast<std::int32_t>(calls - std::exchange(calls_at_start_, calls));
    const double rate = made / length.count();
    // The crowd went away for a time, and so the count says nothing.
    const bool is_void = length > 3 * period;

    if (way_ != usual_way_) {
        const bool has_won = !is_void && rate > 1.05 * usual_rate_;
        if (has_won) usual_way_ = way_;
        way_ = usual_way_;
        // One period can mislead, so a change is soon put to the test again. So is a way that has had no trial yet.
        periods_until_trial_ = has_won || trials_ < ways - 1 ? periods_before_early_trial : periods_between_trials;
        usual_rate_ = 0;
    } else if (!is_void) {
        // A lull or a slow start only ever lowers a period's count, so a trial has to beat the best.
        usual_rate_ = std::max(usual_rate_, rate);
        if (periods_until_trial_-- == 0)
            way_ = static_cast<Gathering>((static_cast<unsigned>(usual_way_) + 1 + trials_++ % (ways - 1)) % ways);
    }
}

} // namespace clhsm::host
