// Running a planned stretch of a batch on several back ends at once.
#pragma once

#include "host/scheduling/device_supervisor.h"
#include "host/scheduling/host_backends.h"
#include "host/scheduling/plan.h"

namespace clhsm::host {

// The back ends that can run an operation now. Each has the offer at its index.
struct BackendChoices {
    struct Choice {
        SpeedRecord& record;
        Occupancy& occupancy;
        HostBackend* host = nullptr; // or else these two:
        DeviceSupervisor* supervisor = nullptr;
        std::shared_ptr<OpenClBackend> device{};

        Backend& backend() const { return host != nullptr ? static_cast<Backend&>(*host) : *device; }
    };

    void add(const Choice& choice, const Pipeline& pipeline, Clock::time_point now);

    std::vector<Choice> backends;
    std::vector<Offer> offers;
    double weight = 1; // of the batch's items
};

// Settles the parts' items, which start at `begin`, and notes how long each back end took.
// False if a device failed. It has then been set aside, and all of these items must be run again.
bool run_round(const Batch& batch, std::size_t begin, const BackendChoices& choices, std::span<const Part> parts,
               const EngineLimits& limits);

} // namespace clhsm::host
