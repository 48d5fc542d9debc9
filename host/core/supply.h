// How a back end's threads come by the items of a batch.
#pragma once

#include <algorithm>
#include <atomic>

namespace clhsm::host {

constexpr std::size_t divide_up(std::size_t a, std::size_t b) { return (a + b - 1) / b; }
constexpr std::size_t round_up(std::size_t a, std::size_t unit) { return divide_up(a, unit) * unit; }

struct Range {
    std::size_t begin = 0;
    std::size_t end = 0;

    std::size_t size() const { return end - begin; }
};

// Any number of threads may call it at once.
class Supply {
public:
    virtual ~Supply() = default;

    // How many items the back end will probably get.
    virtual std::size_t expected() const = 0;
    // False if no claim can succeed any more.
    virtual bool has_more() const = 0;
    // Replaces `range`, which the caller has finished, by up to `most` more items. False, and empty, if it gets none.
    virtual bool claim(std::size_t most, Range& range) = 0;
};

// All the items of a batch, in order.
class WholeSupply final : public Supply {
public:
    explicit WholeSupply(std::size_t count) : count_(count) {}

    std::size_t expected() const override { return count_; }
    bool has_more() const override { return next_.load(std::memory_order_relaxed) < count_; }

    bool claim(std::size_t most, Range& range) override {
        range.begin = std::min(next_.fetch_add(most, std::memory_order_relaxed), count_);
        range.end = std::min(range.begin + most, count_);
        return range.size() != 0;
    }

private:
    std::size_t count_;
    std::atomic<std::size_t> next_{0};
};

} // namespace clhsm::host
