#pragma once

#include "host/core/supply.h"
#include "host/threads/clock.h"

#include <deque>
#include <mutex>

namespace clhsm::host {

// A run of items, shared out as planned. A back end that runs out takes from the one that would finish last, so a
// plan that was wrong costs little.
class Split {
public:
    struct Terms {
        std::size_t count = 0;
        Seconds latency{};
        Seconds item_time{};
        std::size_t width = 1; // claims that go on side by side, and so take that many times as long
    };

    class Share final : public Supply {
    public:
        Share(Split& split, Range own, const Terms& terms) : split_(split), own_(own), terms_(terms) {}

        std::size_t expected() const override { return terms_.count; }
        bool has_more() const override;
        bool claim(std::size_t most, Range& range) override;
        // How many items it has claimed in all.
        std::size_t claimed() const;

    private:
        Seconds time_left() const { return terms_.item_time * static_cast<double>(own_.size() + under_way_); }
        Range take_from_slowest(std::size_t most);

        Split& split_;
        Range own_;
        Terms terms_;
        std::size_t under_way_ = 0;
        std::size_t claimed_ = 0;
    };

    explicit Split(std::size_t begin) : end_(begin) {}

    // The next items. All shares must have been added before any is used.
    Share& add(const Terms& terms);

private:
    std::size_t end_;
    std::mutex mutex_;
    std::deque<Share> shares_;
};

} // namespace clhsm::host
