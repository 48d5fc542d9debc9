#pragma once

#include "host/scheduling/device_supervisor.h"

namespace clhsm::host {

// The OpenCL devices that the settings allow. Finding them loads their drivers, so under `auto` that is put off
// until one is wanted, and then done in the background. Any number of threads may call it at once.
class Roster {
public:
    using Keepers = std::vector<std::shared_ptr<Keeper>>;

    // Throws DeviceError if the settings force a device that is absent.
    Roster(Settings settings, std::shared_ptr<Occupancy> host);
    Roster(const Roster&) = delete;
    Roster& operator=(const Roster&) = delete;
    ~Roster();

    bool is_forced() const { return is_forced_; }
    // Those that have been found so far, and can be used now.
    const Keepers& keepers() const;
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
