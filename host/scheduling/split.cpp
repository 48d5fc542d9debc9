#include "host/scheduling/split.h"

namespace clhsm::host {

Split::Share& Split::add(const Terms& terms) {
    end_ += terms.count;
    return shares_.emplace_back(*this, Range{end_ - terms.count, end_}, terms);
}

bool Split::Share::has_more() const {
    const std::lock_guard lock(split_.mutex_);
    return std::any_of(split_.shares_.begin(), split_.shares_.end(),
                       [](const Share& share) { return share.own_.size() != 0; });
}

std::size_t Split::Share::claimed() const {
    const std::lock_guard lock(split_.mutex_);
    return claimed_;
}

bool Split::Share::claim(std::size_t most, Range& range) {
    const std::lock_guard lock(split_.mutex_);
    under_way_ -= range.size();
    if (own_.size() != 0) {
        range = {own_.begin, own_.begin + std::min(most, own_.size())};
        own_.begin = range.end;
    } else {
        range = take_from_slowest(most);
    }
    under_way_ += range.size();
    claimed_ += range.size();
    return range.size() != 0;
}

// As many as let the two finish together.
Range Split::Share::take_from_slowest(std::size_t most) {
    Share* slowest = nullptr;
    for (Share& other : split_.shares_) {
        if (other.own_.size() != 0 && (slowest == nullptr || other.time_left() > slowest->time_left()))
            slowest = &other;
    }
    if (slowest == nullptr) return {};
    const Seconds lead = slowest->time_left() - std::max(time_left(), terms_.latency);
    const double even = lead / (slowest->terms_.item_time + terms_.item_time * static_cast<double>(terms_.width));
    if (even < static_cast<double>(divide_up(most, 16))) return {};
    const std::size_t end = slowest->own_.end;
    slowest->own_.end -= std::min({most, slowest->own_.size(), static_cast<std::size_t>(even)});
    return {slowest->own_.end, end};
}

} // namespace clhsm::host
