#pragma once

#include "host/opencl/runtime.h"
#include "support/bytes.h"

namespace clhsm::host::cl {

// Host memory that a device can copy from and to while it computes, at the full speed of its bus.
class PinnedMemory {
public:
    PinnedMemory(cl_context context, cl_device_id device, std::size_t size)
        : queue_(create<Queue>("create a queue", clCreateCommandQueue, context, device, cl_command_queue_properties{0})),
          buffer_(create<Buffer>("allocate pinned memory", clCreateBuffer, context, cl_mem_flags{CL_MEM_ALLOC_HOST_PTR}, size, nullptr)),
          bytes_(static_cast<std::uint8_t*>(create<void*>("map pinned memory", clEnqueueMapBuffer, queue_.get(), buffer_.get(),
                                                          cl_bool{CL_TRUE}, cl_map_flags{CL_MAP_READ | CL_MAP_WRITE},
                                                          std::size_t{0}, size, 0U, nullptr, nullptr)),
                 size) {}

    PinnedMemory(const PinnedMemory&) = delete;
    PinnedMemory& operator=(const PinnedMemory&) = delete;

    ~PinnedMemory() {
        if (!is_usable()) return;
        clEnqueueUnmapMemObject(queue_.get(), buffer_.get(), bytes_.data(), 0, nullptr, nullptr);
        clFinish(queue_.get());
    }

    ByteSpan bytes() const { return bytes_; }

private:
    Queue queue_;
    Buffer buffer_;
    ByteSpan bytes_;
};

} // namespace clhsm::host::cl
