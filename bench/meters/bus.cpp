#include "bench/meters/bus.h"

#include "bench/harness/measure.h"
#include "host/core/supply.h"

namespace clhsm::bench {
namespace {

namespace cl = host::cl;

constexpr std::size_t lane_count = 4;
constexpr std::size_t piece_size = std::size_t{8} << 20;

ByteSpan piece_of(ByteSpan all, std::size_t index, std::size_t pieces) {
    const std::size_t begin = all.size() * index / pieces;
    return all.subspan(begin, all.size() * (index + 1) / pieces - begin);
}

} // namespace

Bus::Bus(const cl::Device& device, std::size_t bytes_there, std::size_t bytes_back)
    : context_(cl::create_context(device.id)),
      mapping_(cl::create_queue(context_.get(), device.id)),
      source_(context_.get(), mapping_.get(), bytes_there),
      target_(context_.get(), mapping_.get(), bytes_back) {
    std::ranges::fill(source_.bytes(), 0x5a);
    while (lanes_.size() < lane_count) {
        lanes_.push_back({cl::create_queue(context_.get(), device.id),
                          cl::create<cl::Buffer>("allocate device memory", clCreateBuffer, context_.get(),
                                                 cl_mem_flags{CL_MEM_READ_WRITE}, piece_size, nullptr)});
    }
    run(); // a driver allocates a buffer when it is first used
}

double Bus::run() {
    const std::size_t pieces = host::divide_up(std::max(source_.bytes().size(), target_.bytes().size()), piece_size);
    return seconds_for([&] {
        for (std::size_t index = 0; index < pieces; index++) {
            const auto& [queue, buffer] = lanes_[index % lane_count];
            if (const ByteSpan there = piece_of(source_.bytes(), index, pieces); !there.empty())
                cl::check(clEnqueueWriteBuffer(queue.get(), buffer.get(), CL_FALSE, 0, there.size(), there.data(), 0,
                                               nullptr, nullptr),
                          "copy to the device");
            if (const ByteSpan back = piece_of(target_.bytes(), index, pieces); !back.empty())
                cl::check(clEnqueueReadBuffer(queue.get(), buffer.get(), CL_FALSE, 0, back.size(), back.data(), 0,
                                              nullptr, nullptr),
                          "copy from the device");
            cl::check(clFlush(queue.get()), "start a copy");
        }
        for (const Lane& lane : lanes_) cl::check(clFinish(lane.queue.get()), "finish the copies");
    });
}

} // namespace clhsm::bench
