// Items whose results are known, which self-tests and tests run.
#pragma once

#include "host/core/operation.h"

#include <functional>

namespace clhsm::host {

// An item with the result that it must give.
struct Example {
    std::vector<Bytes> inputs;
    Status status = Status::ok;
    Bytes output{};
};

struct KnownAnswers {
    std::unique_ptr<Operation> operation;
    std::vector<Example> examples;
};

// With the result that the operation's worker gives.
Example answered(const Operation& operation, std::vector<Bytes> inputs);

Bytes random_example_bytes(std::size_t size);
Bytes example_key(Keys keys, std::size_t size);

// So many items from `good_item`, of which one in four gets a bit flipped. After them come items with the least and
// the greatest numbers in each input.
KnownAnswers examples_from(std::unique_ptr<Operation> operation, std::size_t count,
                           const std::function<std::vector<Bytes>(std::size_t number)>& good_item);

} // namespace clhsm::host
