// What a back end needs to know to run an operation. An Operation holds its key and parameters.
#pragma once

#include "host/core/batch.h"
#include "host/core/kernel.h"
#include "host/threads/clock.h"

#include <memory>

namespace clhsm::host {

// No input of an operation that has kernels is longer than this, and no output is.
constexpr std::size_t max_item_bytes = 65536;

// Computes items one after another on one thread, with OpenSSL where it has the algorithm.
class Worker {
public:
    virtual ~Worker() = default;
    // The item has been admitted, and `output` has just the size that admission gave. A shorter result shortens it,
    // and a failure leaves it as it was.
    virtual Status process(const Inputs& inputs, ByteSpan& output) = 0;
};

struct Admission {
    Status status = Status::ok;
    std::size_t output_size = 0;
};

struct Pipeline;

class Operation {
public:
    virtual ~Operation() = default;

    virtual std::size_t input_count() const { return 1; }
    // Judges an item by its shape alone. All back ends share this, so they refuse the same items the same way.
    virtual Admission admit(const Inputs& inputs) const = 0;
    // False if a result may be shorter than admission says.
    virtual bool has_exact_size() const { return true; }
    virtual std::shared_ptr<Worker> worker() const = 0;

    // Null if the operation has no kernels.
    virtual const Pipeline* pipeline() const { return nullptr; }
    // The private key as the kernels take it, least significant byte first. Empty if there is no secret to wipe.
    virtual Secret kernel_key() const { return {}; }
    // Whether copies of the first input must be wiped too.
    virtual bool has_secret_input() const { return false; }
    // Operations with the same pipeline and the same identity can do each other's items. Null if none can.
    virtual const void* identity() const { return nullptr; }

    // The work in one of the batch's items, where one of the pipeline's usual items has 1.
    virtual double weight(const Batch& /*batch*/) const { return 1; }
    // If items name their keys: something that keeps those whole for as long as it lives.
    virtual std::shared_ptr<void> hold() const { return nullptr; }
    // Whether results may overwrite their inputs.
    virtual bool works_in_place(const Batch& /*batch*/) const { return false; }
};

struct Stage {
    const Kernel* kernel = nullptr;
    bool shares_inversion = false; // a worker takes many groups of items
    std::uint32_t variant = 0;
    // It runs again, with the stages after it, while any item is pending. Its lanes are slots, and not items.
    bool repeats = false;
};

// FIPS 204 appendix C lets signing give up after 814 attempts, which it needs with a chance of 2^-256.
constexpr std::size_t most_rounds = 814;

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

// The needs of a pipeline whose items have kilobytes.
struct Bulk {
    std::size_t tile_rows = 0; // words of scratch for each item
    std::size_t key_size = 0;
    std::array<std::size_t, max_inputs> input_sizes{}; // of a usual item

    std::size_t input_size() const { return input_sizes[0] + input_sizes[1] + input_sizes[2] + input_sizes[3]; }
};

// The kernels of an operation, whatever its key. There is one constant of this type for each.
struct Pipeline {
    std::string_view name{};
    std::span<const Stage> stages{};
    KnownAnswers (*known_answers)() = nullptr;
    Seconds openssl_time{50e-6}; // for one item, roughly
    std::span<const std::uint32_t> (*table)() = nullptr;
    std::size_t usual_output_size = 32; // a user name, or a coordinate
    Seconds packing_time{100e-9};       // that the host spends on an item that a device does
    // A processor has instructions for this that the kernels cannot match, and an item takes it a microsecond.
    bool is_symmetric = false;
    bool is_for_packets = false; // its operation is a PacketOperation
    Bulk bulk{};

    bool is_bulky() const { return bulk.tile_rows != 0; }
};

// So many items of this weight, as a number of usual ones.
inline std::size_t weighed(std::size_t count, double weight) {
    return count == 0 ? 0 : std::max<std::size_t>(static_cast<std::size_t>(static_cast<double>(count) * weight), 1);
}

// An item of a batch that is fit to be computed.
struct AdmittedItem {
    Inputs inputs;
    ByteSpan output;
};

// Finds an item's bytes and checks their shape. If it is refused, this settles it and returns false.
// A GPU leaves the host some 25 ns for each item, so this is inlined.
[[gnu::always_inline]] inline bool admit_item(const Batch& batch, std::size_t columns, std::size_t index,
                                              AdmittedItem& item) {
    const auto refuse = [&](Status status, std::size_t size) {
        batch.settle(index, status, size);
        return false;
    };
    for (std::size_t column = 0; column < columns; column++) {
        const InputColumn& input = batch.inputs[column];
        if (!input.slots.find(index, input.lengths != nullptr ? input.lengths + index : nullptr, item.inputs[column]))
            return refuse(Status::outside_buffer, 0);
    }
    ByteSpan slot;
    if (!batch.output.slots.find(index, nullptr, slot)) return refuse(Status::outside_buffer, 0);
    const Admission admission = batch.operation->admit(item.inputs);
    if (admission.status != Status::ok) return refuse(admission.status, 0);
    if (admission.output_size > slot.size()) return refuse(Status::output_too_small, admission.output_size);
    item.output = slot.first(admission.output_size);
    return true;
}

} // namespace clhsm::host
