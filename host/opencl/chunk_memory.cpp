#include "host/opencl/chunk_memory.h"

#include "host/core/supply.h"

namespace clhsm::host::cl {
namespace {

// Intel's driver and Mesa share only whole pages.
constexpr std::size_t page = 4096;

} // namespace

ChunkMemory::ChunkMemory(cl_context context, const Device& device, cl_command_queue queue, std::size_t size,
                         std::size_t staging_size)
    : queue_(queue), size_(round_up(size, page)), staging_size_(staging_size) {
    if (device.shares_memory) {
        shared_.reset(static_cast<std::uint8_t*>(std::aligned_alloc(page, size_)));
        if (!shared_) throw std::bad_alloc();
    } else {
        pinned_.emplace(context, queue, staging_size);
    }
    buffer_ = create<Buffer>("allocate device memory", clCreateBuffer, context,
                             cl_mem_flags{CL_MEM_READ_WRITE} | (shared_ ? CL_MEM_USE_HOST_PTR : 0), size_,
                             static_cast<void*>(shared_.get()));
    if (shared_) check(std::min({map(), clFinish(queue_)}), "map device memory");
}

ChunkMemory::~ChunkMemory() {
    if (!shared_) return;
    if (!is_usable()) {
        std::ignore = shared_.release(); // a driver that we may not call can still be using it
        return;
    }
    unmap();
    clFinish(queue_);
}

std::uint8_t* ChunkMemory::staging_for(std::size_t offset) const {
    return pinned_ ? pinned_->bytes().data() : shared_.get() + offset;
}

void ChunkMemory::send(std::size_t offset, ByteView bytes) {
    if (shared_ || bytes.empty()) return;
    check(
        clEnqueueWriteBuffer(queue_, buffer_.get(), CL_FALSE, offset, bytes.size(), bytes.data(), 0, nullptr, nullptr),
        "copy to the device");
}

cl_mem ChunkMemory::for_kernels() {
    check(unmap(), "hand memory to the device");
    return buffer_.get();
}

void ChunkMemory::fetch(std::size_t offset, ByteSpan staged) {
    if (shared_ || staged.empty()) return;
    check(
        clEnqueueReadBuffer(queue_, buffer_.get(), CL_FALSE, offset, staged.size(), staged.data(), 0, nullptr, nullptr),
        "copy from the device");
}

void ChunkMemory::take_back() { check(map(), "map device memory"); }

cl_int ChunkMemory::clear(std::size_t offset, std::size_t size) {
    const cl_uint zero = 0;
    // Errors are negative.
    return std::min({unmap(),
                     clEnqueueFillBuffer(queue_, buffer_.get(), &zero, sizeof zero, offset, round_up(size, sizeof zero),
                                         0, nullptr, nullptr),
                     map(), clFlush(queue_)});
}

// A buffer that uses the host's memory is always mapped to that memory.
cl_int ChunkMemory::map() {
    if (!shared_ || is_mapped_) return CL_SUCCESS;
    cl_int code = CL_SUCCESS;
    clEnqueueMapBuffer(queue_, buffer_.get(), CL_FALSE, CL_MAP_READ | CL_MAP_WRITE, 0, size_, 0, nullptr, nullptr,
                       &code);
    is_mapped_ = code == CL_SUCCESS;
    return code;
}

cl_int ChunkMemory::unmap() {
    if (!std::exchange(is_mapped_, false)) return CL_SUCCESS;
    return clEnqueueUnmapMemObject(queue_, buffer_.get(), shared_.get(), 0, nullptr, nullptr);
}

} // namespace clhsm::host::cl
