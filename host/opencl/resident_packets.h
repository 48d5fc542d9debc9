#pragma once

#include "host/core/settings.h"
#include "host/opencl/packet_queue.h"

namespace clhsm::host::cl {

// A batch of packets that stays on a device, to time the kernels with no bus in the way. Unlike all else, it calls the
// driver on its caller's thread. Failures are thrown as DeviceError.
class ResidentPackets {
public:
    // The batch must outlive this. It has at most 256 MiB, and an operation that has kernels.
    ResidentPackets(const Device& device, const Settings& settings, const Batch& batch);
    ResidentPackets(const ResidentPackets&) = delete;
    ResidentPackets& operator=(const ResidentPackets&) = delete;
    ~ResidentPackets();

    // Computes all of it afresh, and settles the batch. Returns the time of the kernels alone.
    Seconds run();

private:
    Shape shape_;
    Context context_;
    Programs programs_;
    DeviceKeys keys_;
    WholeSupply supply_;
    Job job_;
    PacketQueue queue_;
};

} // namespace clhsm::host::cl
