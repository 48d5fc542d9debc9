#pragma once

#include "host/core/operation.h"

namespace clhsm::host {

// Copies of the items of several batches, as one. Each item of a random column gets its own fresh bytes.
class GatheredBatch {
public:
    // Settles the items that are refused by their shape. The batches must outlive this.
    // Throws std::logic_error unless can_gather holds for their operations.
    explicit GatheredBatch(std::span<const Batch* const> batches);
    GatheredBatch(const GatheredBatch&) = delete;
    GatheredBatch& operator=(const GatheredBatch&) = delete;

    const Batch& batch() const { return batch_; }
    // After the batch has run, settles each item where it came from.
    void scatter() const;

private:
    struct Origin {
        const Batch* batch;
        std::size_t index;
        ByteSpan output;
    };

    struct Buffer {
        Secret bytes;
        std::vector<std::uint64_t> offsets{0};
    };

    std::vector<Origin> origins_;
    std::array<Buffer, max_columns> inputs_;
    Buffer output_;
    std::vector<std::uint32_t> statuses_;
    Batch batch_;
};

// Has `run` do these batches as one. A lone batch is not copied.
template <class Run>
void run_as_one(std::span<const Batch* const> batches, const Run& run) {
    if (batches.size() == 1) run(*batches.front());
    if (batches.size() <= 1) return;
    const GatheredBatch gathered(batches);
    run(gathered.batch());
    gathered.scatter();
}

} // namespace clhsm::host
