#include "host/scheduling/gathering_policy.h"

namespace clhsm::host {
namespace {

constexpr Seconds spell(0.04);
// A trial of the slower way then costs a hundredth or two.
constexpr unsigned spells_between_trials = 30;

} // namespace

bool GatheringJudge::should_gather(Clock::time_point now) {
    calls_.fetch_add(1, std::memory_order_relaxed);
    if (now - spell_start_.load() >= spell) end_spell(now);
    return gathers_;
}

void GatheringJudge::end_spell(Clock::time_point now) {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    const Seconds length = now - spell_start_.load();
    if (!lock || length < spell) return;
    spell_start_ = now;
    const double rate = static_cast<double>(calls_.exchange(0)) / length.count();
    // The crowd went away for a time, and so the count says nothing.
    const bool is_void = length > 3 * spell;

    if (is_trial_) {
        const bool has_won = !is_void && rate > 1.05 * usual_rate_;
        if (!has_won) gathers_ = !gathers_;
        is_trial_ = false;
        // One spell can mislead, so a change is soon put to the test again.
        spells_until_trial_ = has_won ? spells_between_trials / 4 : spells_between_trials;
    } else if (!is_void && spells_until_trial_-- == 0) {
        usual_rate_ = rate;
        gathers_ = !gathers_;
        is_trial_ = true;
    }
}

} // namespace clhsm::host
