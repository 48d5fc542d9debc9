// Moving a run of packets into the layout that a device's kernels take (opencl/base/packet_contract.h), and back.
#pragma once

#include "host/core/supply.h"
#include "host/packets/operation.h"
#include "opencl/base/packet_contract.h"

namespace clhsm::host {

// A device's memory has the input and then the output. The host's staging memory for the two may be the same.
class PacketChunk {
public:
    struct Capacity {
        static constexpr std::size_t bytes_per_item = 256;

        explicit Capacity(std::size_t item_limit);

        std::size_t items;
        std::size_t bytes; // of staging memory
        // Packets that lie in pinned memory go in one piece, with the gaps between them.
        std::size_t input_bytes() const { return bytes + bytes / 2; }
        std::size_t device_bytes() const { return input_bytes() + bytes; }
    };

    // A kernel's part. The steps' orders lie one after the other, in the order that they must run.
    struct Step {
        Algorithm algorithm;
        std::uint32_t sharers;
    };

    PacketChunk(const Capacity& limits, std::uint8_t* input, const std::uint8_t* output, PacketOrder* orders);

    // Admits the next packets, claiming up to `most` at a time as it needs them. False when there are none left.
    bool fill(const Batch& batch, Supply& supply, std::size_t most);
    // The caller's bytes that hold all of the packets. Empty if too much else lies between them.
    ByteView input_in_place() const;
    // Writes the orders, and returns the input: `in_place`, or if that is empty a copy in the staging memory.
    ByteView arrange(ByteView in_place);

    std::span<const Packet> packets() const { return std::span(packets_).first(count_); }
    std::span<const Step> steps() const { return steps_; }
    std::size_t output_size() const { return output_size_; }

    // Once the output is in the staging memory: a packet's verdict, with its result written to `output` if it is good.
    Status result_at(const PacketOperation& operation, std::size_t position, ByteSpan output) const;
    // Settles all of them.
    void deliver(const Batch& batch) const;

    // Drops what is left of a batch.
    void reset();

private:
    std::size_t room_for(const Packet& packet) const;
    void order(std::size_t position, std::uint32_t from, std::uint32_t to);

    Capacity limits_;
    std::uint8_t* input_;
    const std::uint8_t* output_;
    PacketOrder* orders_;
    // Copies, since a worker may not look at the operation once it has let go of the batch.
    PacketUse use_{};
    Algorithm cipher_{};
    Algorithm integrity_{};

    std::vector<Packet> packets_;        // this chunk's, and then those that were admitted and did not fit
    std::vector<std::uint32_t> outputs_; // where each one's room starts
    std::size_t count_ = 0;
    std::size_t admitted_ = 0;
    std::vector<Step> steps_;
    Range claimed_;
    std::size_t next_ = 0;
    std::size_t data_size_ = 0;
    std::size_t output_size_ = 0;
};

} // namespace clhsm::host
