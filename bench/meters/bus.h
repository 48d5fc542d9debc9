#pragma once

#include "host/opencl/pinned_memory.h"

namespace clhsm::bench {

// Copies between pinned memory and a device, with no kernel and no work on the host. It bounds what a device can do.
class Bus {
public:
    Bus(const host::cl::Device& device, std::size_t bytes_there, std::size_t bytes_back);

    // Sends them all and fetches them all, in pieces that overlap. Returns the seconds taken.
    double run();

private:
    struct Lane {
        host::cl::Queue queue;
        host::cl::Buffer buffer;
    };

    host::cl::Context context_;
    host::cl::Queue mapping_;
    host::cl::PinnedMemory source_;
    host::cl::PinnedMemory target_;
    std::vector<Lane> lanes_;
};

} // namespace clhsm::bench
