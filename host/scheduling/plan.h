// Deciding who does how much of a batch.
#pragma once

#include "host/threads/clock.h"

#include <functional>
#include <span>
#include <vector>

namespace clhsm::host {

constexpr std::size_t host_processor = 0;

// What a back end could do now.
struct Offer {
    std::function<Seconds(std::size_t count)> time_for;
    Seconds delay{}; // before it could start
    std::size_t processor = host_processor;

    Seconds item_time() const;
};

struct Part {
    std::size_t offer = 0;
    std::size_t count = 0;
    std::size_t threads = 0; // that the host can spare for it
};

struct HostCosts {
    std::size_t threads = 1;
    Seconds feeding{}; // for each item that a device does
    std::size_t batches_on_devices = 0;
    std::size_t feeders = 0; // threads that the devices keep, however few items they do
};

// The parts that finish the batch soonest. No two are on one processor.
std::vector<Part> divide(std::span<const Offer> offers, std::size_t count, const HostCosts& host);

// How many items the fastest offer does in this time, or in twice its latency if that is longer.
std::size_t items_within(std::span<const Offer> offers, Seconds time);

} // namespace clhsm::host
