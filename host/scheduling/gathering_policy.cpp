#include "host/scheduling/gathering_policy.h"

namespace clhsm::host {
namespace {

constexpr Seconds period(0.04);
// A trial of the slower way then costs a hundredth or two.
constexpr unsigned periods_between_trials = 30;

} // namespace

bool GatheringPolicy::should_gather(Clock::time_point now) {
    calls_.fetch_add(1, std::memory_order_relaxed);
    if (now - period_start_.load() >= period) end_period(now);
    return gathers_;
}

void GatheringPolicy::end_period(Clock::time_point now) {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    const Seconds length = now - period_start_.load();
    if (!lock || length < period) return;
    period_start_ = now;
    const double rate = static_cast<double>(calls_.exchange(0)) / length.count();
    // The crowd went away for a time, and so the count says nothing.
    const bool is_void = length > 3 * period;

    if (is_trial_) {
        const bool has_won = !is_void && rate > 1.05 * usual_rate_;
        if (!has_won) gathers_ = !gathers_;
        is_trial_ = false;
        // One period can mislead, so a change is soon put to the test again.
        periods_until_trial_ = has_won ? periods_between_trials / 4 : periods_between_trials;
    } else if (!is_void && periods_until_trial_-- == 0) {
        usual_rate_ = rate;
        gathers_ = !gathers_;
        is_trial_ = true;
    }
}

} // namespace clhsm::host
