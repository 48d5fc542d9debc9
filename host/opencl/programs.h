#pragma once

#include "host/cache/binary_cache.h"
#include "host/core/operation.h"
#include "host/opencl/runtime.h"

#include <map>
#include <mutex>

namespace clhsm::host::cl {

// What a device keeps for all of its queues: built programs and constant tables.
class Programs {
public:
    Programs(Device device, cl_context context, BinaryCache cache)
        : device_(std::move(device)), context_(context), cache_(std::move(cache)) {}

    const Device& device() const { return device_; }

    // Builds the program, or loads it from the cache, on first use.
    cl_program program(const Kernel& kernel, FieldForm form, std::size_t lanes, bool is_in_teams = false);
    // Holds nothing if the device can overlap kernels.
    std::unique_lock<std::mutex> take_turn() {
        return device_.can_overlap_kernels ? std::unique_lock<std::mutex>() : std::unique_lock(running_);
    }
    // Null if the pipeline has none.
    cl_mem table(const Pipeline& pipeline);

private:
    Program load(ByteView binary, const std::string& options) const;
    Program build(const Kernel& kernel, const std::string& options) const;

    Device device_;
    cl_context context_;
    BinaryCache cache_;
    std::mutex building_; // a build takes seconds, and must not hold up those whose programs are there
    std::mutex running_;
    std::mutex mutex_;
    std::map<std::tuple<const Kernel*, FieldForm, std::size_t, bool>, Program> programs_;
    std::map<decltype(Pipeline::table), Buffer> tables_;
};

} // namespace clhsm::host::cl
