// What a driver says of a device, and what follows from that. All that differs between makers is decided here.
#pragma once

#include <CL/cl.h>

#include <optional>
#include <string>
#include <vector>

namespace clhsm::host::cl {

struct Device {
    cl_device_id id = nullptr;
    bool is_cpu = false;
    std::string name;
    std::string driver; // the platform and every version that a built program depends on
    bool has_doubles = false;
    bool shares_memory = false; // with the host
    std::size_t memory_size = 0;
    std::size_t compute_units = 0;
    std::size_t wavefront = 0; // only AMD's own runtimes tell
    std::size_t double_lanes = 0;
    std::string known_fault{}; // why it gets no work

    std::string definitions{}; // the build options that tell the kernels of it (opencl/base/platform.h)
    bool takes_register_budget = false;
    std::size_t narrowest_simd = 0; // only for Intel's own compiler for GPUs
    bool can_run_teams = true;
    bool can_overlap_kernels = true;

    cl_platform_id platform = nullptr;
    cl_uint vendor = 0;
    std::optional<cl_uint> bus{}; // its PCI domain and bus, if the driver tells
    // The same for two runtimes' views of one processor, and 0 for the host's.
    std::size_t processor = 0;

    std::string_view kind() const { return is_cpu ? "cpu" : "gpu"; }
    // The work-items that a GPU computes with at once. Unlike compute units, these can be compared between makers.
    std::size_t shader_cores() const;
    std::size_t usual_lanes() const { return !is_cpu || double_lanes < 2 ? 1 : double_lanes >= 8 ? 8 : 4; }
    // A CPU runtime would spread a work-group over vector lanes that the kernels already fill.
    std::size_t usual_group() const { return usual_lanes() > 1 ? 1 : 128; }
    std::size_t usual_chunk() const;
    std::string identity() const { return name + '\n' + driver; }
};

Device describe(cl_platform_id platform, cl_device_id id);

// Sets each one's `processor`.
void number_processors(std::vector<Device>& devices);

} // namespace clhsm::host::cl
