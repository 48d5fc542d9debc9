#pragma once

#include "host/core/operation.h"
#include "host/core/supply.h"

#include <string>

namespace clhsm::host {

// How a back end on the host runs the operations of one chunk format. Any number of threads may call it at once.
class HostRunner {
public:
    // Works through the supply on at most so many threads.
    virtual void run_items(const Batch& batch, Supply& supply, std::size_t threads) = 0;
    // As "native: host kernels (AVX2)".
    virtual std::string means_for(const Operation& operation) = 0;
    // Whether it runs the kernels wherever they are the fastest means.
    virtual bool uses_kernels() const = 0;

protected:
    HostRunner() = default;
    ~HostRunner() = default;
};

} // namespace clhsm::host
