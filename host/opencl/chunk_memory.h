// A queue's buffer on a device, and the host's way to it.
#pragma once

#include "host/opencl/pinned_memory.h"

namespace clhsm::host::cl {

// A device with memory of its own gets copies, by way of pinned memory. One that shares the host's works on the very
// bytes that the host has staged, which are mapped between one use and the next. No command waits, and the host must
// not write to the staging memory until the queue has finished. The queue must outlive this.
class ChunkMemory {
public:
    ChunkMemory(cl_context context, const Device& device, cl_command_queue queue, std::size_t size,
                std::size_t staging_size);
    ChunkMemory(const ChunkMemory&) = delete;
    ChunkMemory& operator=(const ChunkMemory&) = delete;
    ~ChunkMemory();

    std::size_t size() const { return size_; }
    std::size_t staging_size() const { return staging_size_; }
    bool is_shared() const { return shared_ != nullptr; }
    // Where the host keeps up to `staging_size` bytes that start at this offset in the buffer.
    std::uint8_t* staging_for(std::size_t offset) const;

    // In the order of a chunk's life. Unless the memory is shared, bytes may be sent from any pinned memory.
    void send(std::size_t offset, ByteView bytes);
    cl_mem for_kernels();
    void fetch(std::size_t offset, ByteSpan staged);
    // Follows the last `fetch`.
    void take_back();

    // If it is shared, this clears what was fetched too. It returns any error, since it also runs after a failure.
    cl_int clear(std::size_t offset, std::size_t size);

private:
    cl_int map();
    cl_int unmap();

    cl_command_queue queue_;
    std::size_t size_;
    std::size_t staging_size_;
    std::optional<PinnedMemory> pinned_;
    std::unique_ptr<std::uint8_t, void (*)(void*)> shared_{nullptr, std::free};
    Buffer buffer_;
    bool is_mapped_ = false;
};

} // namespace clhsm::host::cl
