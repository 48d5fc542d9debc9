#include "clients/rsu/verifying/blocks.h"

#include "support/shares.h"

namespace clhsm::rsu {
namespace {

// Fewer are not worth a thread.
constexpr std::size_t block_size = 1024;
// So that the next has begun when one ends.
constexpr std::size_t batches_at_once = 3;

} // namespace

std::size_t threads_for(std::size_t count) {
    return count < 2 * block_size ? 1 : std::min(count / block_size, usable_cores());
}

void Blocks::run(std::size_t count, client::Link& link, const Step& fill, const Step& settle) {
    const std::size_t block_count = (count + block_size - 1) / block_size;
    const std::size_t blocks_in_batch = most_in_a_batch / block_size;
    blocks_.resize(std::max(blocks_.size(), block_count));
    const auto blocks_of = [&](std::size_t batch) {
        const std::size_t first = batch * blocks_in_batch;
        return std::span(blocks_).subspan(first, std::min(blocks_in_batch, block_count - first));
    };
    for (std::size_t batch = 0; batch * most_in_a_batch < count; batch++) {
        if (batch == batches_.size()) batches_.emplace_back();
        batches_[batch].claims.resize(std::min(most_in_a_batch, count - batch * most_in_a_batch));
        batches_[batch].unfilled = blocks_of(batch).size();
    }

    std::atomic<std::size_t> next{0};
    std::array<std::mutex, batches_at_once> turns;
    const std::size_t threads = threads_for(count);
    on_threads(threads, threads, [&](std::size_t /*share*/, std::size_t /*begin*/, std::size_t /*end*/) {
        for (std::size_t number = 0; (number = next++) < block_count;) {
            const std::size_t batch = number / blocks_in_batch;
            Block& block = blocks_[number];
            block.begin = number * block_size;
            block.claimed.assign(std::min(block_size, count - block.begin), {});
            block.claims = &batches_[batch].claims;
            block.first_claim = block.begin % most_in_a_batch;
            fill(block);
            if (--batches_[batch].unfilled != 0) continue;

            std::unique_lock turn(turns.at(batch % batches_at_once));
            block.claims->check(link);
            turn.unlock();
            std::ranges::for_each(blocks_of(batch), settle);
        }
    });
}

} // namespace clhsm::rsu
