// A batch: one operation, columns of inputs, and a column of outputs with a status for each item.
#pragma once

#include "support/bytes.h"

#include <array>

namespace clhsm::host {

class Operation;
class Tally;

constexpr std::size_t max_batch_items = std::size_t{1} << 24;
// Of inputs. It sizes the arrays that keep a batch off the heap, and nothing else depends on its value.
constexpr std::size_t max_columns = 8;

enum class Status : std::uint32_t {
    ok,
    outside_buffer, // the item's offset or length points outside its column
    bad_length,
    bad_point,
    bad_mac, // or padding
    bad_signature_length,
    bad_signature,
    output_too_small,
    bad_data, // a number that is not below the modulus
    bad_key,  // an item's own key is missing, or does not unwrap
    // Only packets get these.
    bad_parameter,
    unknown_key,
    bad_key_size,
    bad_key_type,
    key_forbids_use,
    key_forbids_algorithm,
    key_is_locked,
};
constexpr std::size_t status_count = 17;

using Inputs = std::array<ByteView, max_columns>;

// For a structured binding.
template <std::size_t count>
std::array<ByteView, count> first_inputs(const Inputs& inputs) {
    static_assert(count <= max_columns);
    std::array<ByteView, count> first;
    std::copy_n(inputs.begin(), count, first.begin());
    return first;
}

// Item i has the slot from offsets[i] to offsets[i + 1] or, with no offsets, the i-th run of `stride` bytes.
template <class Byte>
struct Slots {
    std::span<Byte> buffer;
    std::size_t stride = 0;
    const std::uint64_t* offsets = nullptr;
    bool repeats = false; // every item has the first slot

    // The slot, or `length` bytes from its start. False if that is outside the buffer.
    bool find(std::size_t item, const std::uint32_t* length, std::span<Byte>& found) const {
        std::uint64_t start = 0;
        std::uint64_t size = length != nullptr ? *length : stride;
        if (offsets != nullptr) {
            start = offsets[item];
            if (length == nullptr) size = offsets[item + 1] - start; // wraps if they descend, and is then refused
        } else if (size > stride || __builtin_mul_overflow(repeats ? 0 : item, stride, &start)) {
            return false;
        }
        if (start > buffer.size() || size > buffer.size() - start) return false;
        found = buffer.subspan(start, size);
        return true;
    }
};

struct InputColumn {
    Slots<const std::uint8_t> slots;
    const std::uint32_t* lengths = nullptr; // with none, every item fills its slot
    bool is_random = false;                 // the back end draws each item's bytes afresh

    static InputColumn repeating(ByteView value) { return {{value, value.size(), nullptr, true}}; }

    static constexpr std::size_t max_random_size = 64;
    static InputColumn random(std::size_t size) {
        static constexpr std::array<std::uint8_t, max_random_size> placeholder{};
        return {repeating(ByteView(placeholder).first(size)).slots, nullptr, true};
    }
};

using InputColumns = std::array<InputColumn, max_columns>;

struct OutputColumn {
    Slots<std::uint8_t> slots;
    std::uint32_t* lengths = nullptr; // if given: what was written, what would be needed, or 0 after a failure
};

// What to write for each Status, so that a caller with codes of its own needs no second pass.
using StatusCodes = std::array<std::uint32_t, status_count>;

struct Batch {
    const Operation* operation = nullptr;
    std::size_t count = 0;
    InputColumns inputs{};
    OutputColumn output{};
    std::uint32_t* statuses = nullptr;
    StatusCodes codes{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
    bool saves_cpu = false; // if it is small, no other thread is woken for it
    // The scheduler's own, for work in place, which must not be done twice: only unsettled items are still to do.
    bool is_resumable = false;
    Tally* tally = nullptr;

    static constexpr std::uint32_t unsettled = UINT32_MAX;

    void settle(std::size_t item, Status status, std::size_t output_size) const {
        statuses[item] = codes[static_cast<std::size_t>(status)];
        if (output.lengths != nullptr) output.lengths[item] = static_cast<std::uint32_t>(output_size);
    }
};

} // namespace clhsm::host
