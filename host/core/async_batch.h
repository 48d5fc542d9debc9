#pragma once

#include "host/core/batch.h"

#include <atomic>
#include <exception>
#include <functional>
#include <string>

namespace clhsm::host {

// A batch that runs on another thread than its caller's. All that it points to must stay until `done` is called.
struct AsyncBatch {
    Batch batch{};
    // Called once, on any thread, with what the run threw or with nothing. It must not throw.
    std::function<void(const std::exception_ptr&)> done{};
    // If this is true when its turn comes, it is done without having run.
    const std::atomic<bool>* is_dropped = nullptr;
    bool is_awaited = false; // by a thread that is still in the library
};

// For an operator's dashboard.
struct EngineStatus {
    struct Device {
        std::string name;
        bool is_set_aside = false; // for any operation
    };

    std::vector<Device> devices; // the OpenCL devices that have been looked for so far
    std::size_t queued_items = 0;
};

} // namespace clhsm::host
