// Frames as they arrive, from a UDP socket or a network interface.
#pragma once

#include "cli/input/capture.h"

namespace clhsm::cli {

// Failures are thrown as std::runtime_error.
class LiveFrames {
public:
    virtual ~LiveFrames() = default;

    virtual std::string name() const = 0;
    // It can be read when frames are waiting.
    virtual int descriptor() const = 0;
    // Those that are waiting, perhaps none. Valid until the next call.
    virtual std::span<clhsm_rsu_message> take() = 0;
    // How many the kernel has had no room for.
    virtual std::size_t lost() const = 0;
};

// `address` is [HOST:]PORT, with an IPv6 host in brackets.
std::unique_ptr<LiveFrames> listen_to_udp(const std::string& address);
std::unique_ptr<LiveFrames> listen_to_interface(const std::string& name);

} // namespace clhsm::cli
