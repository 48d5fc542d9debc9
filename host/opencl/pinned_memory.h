#pragma once

#include "host/opencl/runtime.h"
#include "support/bytes.h"

namespace clhsm::host::cl {

// Host memory that a device can copy from and to while it computes, at the full speed of its bus.
// The queue must outlive it.
class PinnedMemory {
public:
    PinnedMemory(cl_context context, cl_command_queue queue, std::size_t size)
        : queue_(queue),
          buffer_(create<Buffer>("allocate pinned memory", clCreateBuffer, context, cl_mem_flags{CL_MEM_ALLOC_HOST_PTR},
                                 size, nullptr)),
          bytes_(static_cast<std::uint8_t*>(create<void*>(
                     "map pinned memory", clEnqueueMapBuffer, queue_, buffer_.get(), cl_bool{CL_TRUE},
                     cl_map_flags{CL_MAP_READ | CL_MAP_WRITE}, std::size_t{0}, size, 0U, nullptr, nullptr)),
                 size) {}

    PinnedMemory(const PinnedMemory&) = delete;
    PinnedMemory& operator=(const PinnedMemory&) = delete;

    ~PinnedMemory() {
        if (!is_usable()) return;
        clEnqueueUnmapMemObject(queue_, buffer_.get(), bytes_.data(), 0, nullptr, nullptr);
        clFinish(queue_);
    }

    ByteSpan bytes() const { return bytes_; }

private:
    cl_command_queue queue_;
    Buffer buffer_;
    ByteSpan bytes_;
};

} // namespace clhsm::host::cl
