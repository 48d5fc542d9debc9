#include "host/core/example_batch.h"

namespace clhsm::host {
namespace {

// Fills the output beforehand, to show bytes that were written and should not have been.
constexpr std::uint8_t untouched = 0xa5;

} // namespace

ExampleBatch::ExampleBatch(const Operation& operation, std::span<const Example> examples, std::size_t count)
    : examples_(examples), lengths_(count), statuses_(count) {
    for (std::size_t item = 0; item < count; item++) {
        const Example& example = examples[item % examples.size()];
        Inputs views;
        for (std::size_t column = 0; column < example.inputs.size(); column++) {
            views.at(column) = example.inputs[column];
            append(inputs_.at(column).bytes, example.inputs[column]);
            inputs_.at(column).offsets.push_back(inputs_.at(column).bytes.size());
        }
        output_.offsets.push_back(output_.offsets.back() + operation.admit(views).output_size + 1);
    }
    output_.bytes.resize(output_.offsets.back());
    reset();

    batch_.operation = &operation;
    batch_.count = count;
    for (std::size_t column = 0; column < max_columns; column++)
        batch_.inputs.at(column).slots = {inputs_.at(column).bytes, 0, inputs_.at(column).offsets.data()};
    batch_.output = {{output_.bytes, 0, output_.offsets.data()}, lengths_.data()};
    batch_.statuses = statuses_.data();
}

void ExampleBatch::reset() {
    std::fill(output_.bytes.begin(), output_.bytes.end(), untouched);
    std::fill(lengths_.begin(), lengths_.end(), UINT32_MAX);
    std::fill(statuses_.begin(), statuses_.end(), UINT32_MAX);
}

std::string ExampleBatch::first_fault() const {
    for (std::size_t item = 0; item < batch_.count; item++) {
        const Example& example = examples_[item % examples_.size()];
        const auto expected_status = static_cast<std::uint32_t>(example.status);
        const ByteView slot =
            ByteView(output_.bytes).subspan(output_.offsets[item], output_.offsets[item + 1] - output_.offsets[item]);
        const std::size_t size = std::min(slot.size(), example.output.size());
        const bool is_right = same_bytes(slot.first(size), example.output) &&
                              std::all_of(slot.data() + size, slot.data() + slot.size(),
                                          [](std::uint8_t byte) { return byte == untouched; });

        const auto fault = [&](const std::string& what) {
            return "item " + std::to_string(item) + " of " + std::to_string(batch_.count) + " has " + what;
        };
        if (statuses_[item] != expected_status)
            return fault("status " + std::to_string(statuses_[item]) + ", not " + std::to_string(expected_status));
        if (lengths_[item] != example.output.size() || !is_right) return fault("the wrong output");
    }
    return {};
}

} // namespace clhsm::host
