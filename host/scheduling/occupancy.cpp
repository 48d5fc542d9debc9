#include "host/scheduling/occupancy.h"

#include <algorithm>

namespace clhsm::host {

Occupancy::Turn::Turn(Occupancy& owner, Seconds work, Clock::time_point now) : owner_(owner), work_(work) {
    const std::lock_guard lock(owner.mutex_);
    start_ = std::max(now, owner.rested_at_);
    ahead_ = owner.backlog_;
    number_ = ++owner.turns_;
    was_alone_ = owner.present_++ == 0;
    owner.backlog_ += work;
}

Occupancy::Turn::~Turn() {
    const std::lock_guard lock(owner_.mutex_);
    owner_.backlog_ = --owner_.present_ == 0 ? Seconds(0) : owner_.backlog_ - work_;
}

Seconds Occupancy::Turn::end(Clock::time_point when) {
    const std::lock_guard lock(owner_.mutex_);
    was_alone_ = was_alone_ && number_ == owner_.turns_;
    // Time that turns spend side by side is charged once.
    const Clock::time_point from = std::max(start_, owner_.charged_until_);
    if (owner_.share_ < 1 && when > from) {
        owner_.rested_at_ = later(std::max(owner_.rested_at_, from), Seconds(when - from) / owner_.share_);
        owner_.charged_until_ = when;
    }
    const Seconds taken = when - start_;
    return std::max(taken - ahead_, std::min(taken, work_));
}

Seconds Occupancy::delay(Clock::time_point now) {
    const std::lock_guard lock(mutex_);
    return backlog_ / share_ + (std::max(now, rested_at_) - now);
}

} // namespace clhsm::host
