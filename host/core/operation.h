// What a back end needs to know to run an operation. An Operation holds its key and parameters.
#pragma once

#include "host/core/pipeline.h"

#include <memory>

namespace clhsm::host {

// No input of an operation that has kernels is longer than this, and no output is.
constexpr std::size_t max_item_bytes = 65536;
constexpr std::size_t max_suci_plaintext = 4096; // under any scheme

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

class Operation {
public:
    virtual ~Operation() = default;

    // Null if the operation has no kernels.
    virtual const Pipeline* pipeline() const { return nullptr; }
    // An operation that may have no pipeline must give these itself.
    virtual std::span<const Column> columns() const {
        const Pipeline* own = pipeline();
        return own != nullptr ? own->columns : public_columns<1>;
    }
    virtual ChunkFormat format() const { return ChunkFormat::columns; }

    // Judges an item by its shape alone. All back ends share this, so they refuse the same items the same way.
    virtual Admission admit(const Inputs& inputs) const = 0;
    // False if a result may be shorter than admission says.
    virtual bool has_exact_size() const { return true; }
    virtual std::shared_ptr<Worker> worker() const = 0;

    // The private key as the kernels take it, least significant byte first. Empty if there is no secret to wipe.
    virtual Secret kernel_key() const { return {}; }

    // What it shares with the operations whose items it can do, such as a key. Null if there are none, or if
    // it has no pipeline.
    virtual const void* identity() const { return nullptr; }
    // For one with the same pipeline and identity: whether the two agree in all that those leave open.
    virtual bool has_same_parameters(const Operation& /*other*/) const { return true; }

    // The work in one of the batch's items, where one of the pipeline's usual items has 1.
    virtual double weight(const Batch& /*batch*/) const { return 1; }
    // If items name their keys: something that keeps those whole for as long as it lives.
    virtual std::shared_ptr<void> hold() const { return nullptr; }
    // Whether results may overwrite their inputs.
    virtual bool works_in_place(const Batch& /*batch*/) const { return false; }
};

// Whether their items may go in one batch.
inline bool can_gather(const Operation& one, const Operation& other) {
    return one.identity() != nullptr && one.identity() == other.identity() && one.pipeline() == other.pipeline() &&
           one.has_same_parameters(other);
}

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
