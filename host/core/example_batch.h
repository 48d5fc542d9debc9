#pragma once

#include "host/core/examples.h"

#include <string>

namespace clhsm::host {

// A batch of items whose results are known. Self-tests use it, and so do the tests.
class ExampleBatch {
public:
    // Repeats the examples until there are `count` items. The operation and the examples must outlive this.
    ExampleBatch(const Operation& operation, std::span<const Example> examples, std::size_t count);
    ExampleBatch(const ExampleBatch&) = delete;
    ExampleBatch& operator=(const ExampleBatch&) = delete;

    const Batch& batch() const { return batch_; }
    // Overwrites the results, for another run.
    void reset();
    // After the batch has run: what is wrong with the first wrong result, or nothing if all are right.
    std::string first_fault() const;

private:
    struct Buffer {
        Bytes bytes;
        std::vector<std::uint64_t> offsets{0};
    };

    std::span<const Example> examples_;
    std::array<Buffer, max_columns> inputs_;
    Buffer output_;
    std::vector<std::uint32_t> lengths_;
    std::vector<std::uint32_t> statuses_;
    Batch batch_;
};

} // namespace clhsm::host
