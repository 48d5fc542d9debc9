#pragma once

#include "host/opencl/chunk_queue.h"
#include "host/opencl/device_keys.h"
#include "host/packets/chunk.h"
#include "host/packets/packet_host.h"

namespace clhsm::host::cl {

// A ChunkQueue for packets. Results always come back through its own memory: they are checked before they can overwrite
// their input, and a device that has hung cannot write to the caller's later.
class PacketQueue {
public:
    PacketQueue(cl_context context, Programs& programs, DeviceKeys& keys, std::size_t items);

    // As a ChunkQueue's.
    bool submit(Job& job, const Route& route);
    void collect(Job& job);
    void wipe();
    cl_int end();

    // Clears the last chunk's output and computes it again from the input that the device still holds, for `collect`.
    // Returns the time from the first kernel's launch to the last one's end.
    Seconds repeat(const Shape& shape);

private:
    struct Ring {
        std::uint64_t number = 0;
        std::size_t slots = 0;
        std::shared_ptr<KeyTable> table{};
    };

    // What the host makes of one of the chunk's packets.
    struct Sample {
        std::size_t position = 0;
        Status status = Status::ok;
        Secret output{};
    };

    const PacketKey& key_of(const Packet& packet, std::size_t step) const;
    void bring_keys(Job& job);
    void launch(const Shape& shape);
    void start_reading();
    void take_samples(const PacketOperation& operation);
    void check_samples(const PacketOperation& operation) const;

    cl_context context_;
    cl_device_id device_;
    DeviceKeys& keys_;
    PacketChunk::Capacity limits_;
    Queue queue_;
    Launcher launcher_;
    ChunkMemory memory_;
    ChunkMemory orders_;
    PacketChunk chunk_;
    PacketHost checker_;

    std::array<Sample, 2> samples_;
    std::array<Ring, 2> rings_;            // for each step
    std::shared_ptr<PinnedMemory> source_; // which a hung device may read much later
    // The most that any chunk of this batch has used, which is what has to be wiped.
    std::size_t peak_input_ = 0;
    std::size_t peak_output_ = 0;
    std::size_t peak_staged_ = 0;
    bool is_busy_ = false;
    cl_int wipe_result_ = CL_SUCCESS;
};

} // namespace clhsm::host::cl
