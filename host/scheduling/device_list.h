#pragma once

#include "host/scheduling/device_supervisor.h"

namespace clhsm::host {

// The OpenCL devices that the settings allow. Finding them loads their drivers, so under `auto` that is put off
// until one is wanted, and then done in the background. Any number of threads may call it at once.
class DeviceList {
public:
    using Supervisors = std::vector<std::shared_ptr<DeviceSupervisor>>;

    // Throws DeviceError if the settings force a device that is absent.
    DeviceList(Settings settings, std::shared_ptr<Occupancy> host);
    DeviceList(const DeviceList&) = delete;
    DeviceList& operator=(const DeviceList&) = delete;
    ~DeviceList();

    bool is_forced() const { return is_forced_; }
    // Those that have been found so far, and can be used now.
    const Supervisors& supervisors() const;
    // Starts the search if need be. True while it goes on.
    bool search();
    void wait_for_search();

private:
    struct Search;

    void find_forced();

    bool is_forced_ = false;
    std::shared_ptr<Search> search_;
};

} // namespace clhsm::host
