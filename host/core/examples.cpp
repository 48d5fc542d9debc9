#include "host/core/examples.h"

#include "host/crypto/library.h"

namespace clhsm::host {

KnownAnswers Pipeline::known_answers() const { return known(*this); }

KnownAnswers Pipeline::fresh_examples(std::size_t count, Keys keys) const { return fresh(*this, count, keys); }

Example answered(const Operation& operation, std::vector<Bytes> inputs) {
    Inputs views;
    for (std::size_t column = 0; column < inputs.size(); column++) views.at(column) = inputs[column];
    const Admission admission = operation.admit(views);
    Bytes output(admission.output_size);
    ByteSpan room = output;
    const Status status = admission.status == Status::ok ? operation.worker()->process(views, room) : admission.status;
    output.resize(status == Status::ok ? room.size() : 0);
    return {std::move(inputs), status, std::move(output)};
}

Bytes random_example_bytes(std::size_t size) {
    Bytes bytes(size);
    fill_random(bytes);
    return bytes;
}

Bytes example_key(Keys keys, std::size_t size) {
    return keys == Keys::random ? random_example_bytes(size) : join({Bytes(size - 1), Bytes{2}});
}

KnownAnswers examples_from(std::unique_ptr<Operation> operation, std::size_t count,
                           const std::function<std::vector<Bytes>(std::size_t number)>& good_item) {
    std::vector<Example> examples;
    for (std::size_t number = 0; number < count; number++) {
        std::vector<Bytes> inputs = good_item(number);
        Bytes& damaged = inputs[random_below(inputs.size())];
        if (number % 4 == 3 && !damaged.empty())
            damaged[random_below(damaged.size())] ^= static_cast<std::uint8_t>(1U << random_below(8));
        examples.push_back(answered(*operation, std::move(inputs)));
    }
    for (std::size_t column = 0; column < operation->columns().size(); column++) {
        for (const int filling : {0x00, 0xff}) {
            for (const std::ptrdiff_t kept : {0, 1}) { // a point's first byte gives its form
                std::vector<Bytes> inputs = good_item(1);
                std::fill(inputs[column].begin() + kept, inputs[column].end(), static_cast<std::uint8_t>(filling));
                examples.push_back(answered(*operation, std::move(inputs)));
            }
        }
    }
    return {std::move(operation), std::move(examples)};
}

} // namespace clhsm::host
