// Moving a run of a batch's items into the layout that kernels take (opencl/base/stage.h), and their results back.
#pragma once

#include "host/core/operation.h"
#include "host/core/supply.h"

namespace clhsm::host {

// Where each part lies in one block of memory that holds up to `items` items. Chunks of long items hold fewer.
struct ChunkLayout {
    struct Part {
        std::size_t offset = 0;
        std::size_t size = 0;
    };

    ChunkLayout() = default;
    // Unless the pipeline is bulky, the sizes depend on `item_limit` and the number of columns alone.
    ChunkLayout(std::size_t item_limit, const Pipeline& pipeline);

    // Of a pipeline's items, in a chunk that would hold `usual` small ones.
    static std::size_t items_for(const Pipeline& pipeline, std::size_t usual);

    std::size_t items = 0;
    std::size_t block_size = 0;
    std::size_t scratch_size = 0; // which is no part of the block, as it never leaves a device
    // In this order, so that what comes back from a device lies together, and so does what goes to it.
    Part output, verdicts, key, places, input;
    std::array<Part, max_columns> regions{}; // each column's share, counted from the input's start
};

// Throws DeviceError for anything but a final one.
Status status_of_verdict(std::uint32_t verdict);

// A thread's share of one batch. It wipes the key and the results from its memory when it goes.
class Chunk {
public:
    // Bytes that belong at an offset in the input.
    struct Piece {
        std::size_t offset;
        ByteView bytes;
    };

    struct Destination {
        std::size_t index = 0;
        ByteSpan output;
    };
    // Its owner keeps it from batch to batch, since fresh pages would cost a GPU's chunk as much as its packing.
    using Destinations = std::vector<Destination>;

    Chunk(const Batch& batch, const ChunkLayout& layout, std::uint8_t* memory, Destinations& destinations);
    Chunk(const Chunk&) = delete;
    Chunk& operator=(const Chunk&) = delete;
    ~Chunk();

    // Packs the next items, claiming up to `most` at a time as it needs them. False when there are none left.
    bool fill(Supply& supply, std::size_t most);
    // Whether all that it has claimed has been packed.
    bool is_drained() const { return next_ == claimed_.end; }
    // Packs one more item, which is never delivered: the item at `position` with an input cut short by a byte.
    // False if there is no room, or the operation admits no such item.
    bool add_decoy(std::size_t position);
    // A column's input where it lies in the caller's memory, if its items lie end to end there. Otherwise the
    // bytes are empty.
    Piece input_in_place(std::size_t column) const;
    // A column's input, copied into the block.
    Piece stage(std::size_t column);
    // Whether the verdicts in the block ask for the stages that repeat.
    bool has_pending() const;
    // Settles the packed items, once the kernels' verdicts and output are in the block.
    void deliver() const;

    // Of the item at a position in the chunk. A column that has been staged is read from that copy, as a device does.
    Inputs inputs_at(std::size_t position) const;
    Status status_at(std::size_t position) const;
    ByteSpan output_at(std::size_t position) const;

    std::uint32_t count() const { return static_cast<std::uint32_t>(items_.size()); }
    std::uint32_t columns() const { return static_cast<std::uint32_t>(columns_); }
    std::size_t places_size() const { return items_.size() * (columns_ + 1) * 2 * sizeof(std::uint32_t); }
    std::size_t output_size() const { return output_size_; }
    bool has_secret() const { return has_secret_; }
    // The most that any chunk so far has used, which is what has to be wiped.
    std::size_t peak_secret_input_size() const { return peak_secret_input_size_; }

    template <class T = std::uint8_t>
    T* part(const ChunkLayout::Part& which) const {
        return reinterpret_cast<T*>(memory_ + which.offset);
    }

private:
    // A column's share of the input. Its last bytes, `pending`, are not copied until an item fails to follow them.
    struct Region {
        std::size_t start = 0;
        std::size_t used = 0;
        ByteView pending{};
        bool repeats = false; // one copy serves all items
        bool is_random = false;
        bool is_staged = false;
    };

    void pack();
    std::uint32_t* places_at(std::size_t position) const;
    bool has_room_for(const AdmittedItem& item) const;
    std::size_t place(Region& region, ByteView bytes);
    void flush(Region& region);

    const Batch& batch_;
    const ChunkLayout& layout_;
    std::uint8_t* memory_;
    std::size_t columns_;
    std::array<Region, max_columns> regions_;
    Destinations& items_;
    Range claimed_;
    std::size_t next_ = 0;
    std::size_t output_size_ = 0;
    std::size_t peak_output_size_ = 0;
    std::size_t peak_secret_input_size_ = 0;
    std::span<const Column> described_;
    bool has_secret_ = false;
    bool has_decoy_ = false;
};

} // namespace clhsm::host
