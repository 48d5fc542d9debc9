// The OpenCL C API, with owned handles and errors as exceptions. Khronos's C++ header would bring static
// destructors into the module.
#pragma once

#include "host/threads/clock.h"
#include "support/handles.h"

#include <CL/cl.h>

#include <optional>
#include <string>
#include <vector>

namespace clhsm::host::cl {

// False in a forked child of a process that has used OpenCL, whose driver's threads are gone, and once the
// process has begun to exit, when the driver may have shut down.
bool is_usable();

template <class Object, cl_int (*release)(Object*)>
void release_if_usable(Object* object) {
    if (is_usable()) release(object);
}

template <class Pointer, cl_int (*release)(Pointer)>
using Owned = Handle<std::remove_pointer_t<Pointer>, release_if_usable<std::remove_pointer_t<Pointer>, release>>;

using Context = Owned<cl_context, clReleaseContext>;
using Queue = Owned<cl_command_queue, clReleaseCommandQueue>;
using Buffer = Owned<cl_mem, clReleaseMemObject>;
using Program = Owned<cl_program, clReleaseProgram>;
using KernelObject = Owned<cl_kernel, clReleaseKernel>;

// Throws DeviceError.
void check(cl_int code, const char* what);

// Calls one of the clCreate functions, whose last parameter receives the code.
template <class Result, class Function, class... Arguments>
Result create(const char* what, Function function, Arguments... arguments) {
    cl_int code = CL_SUCCESS;
    Result object(function(arguments..., &code));
    check(code, what);
    return object;
}

inline Context create_context(cl_device_id device) {
    return create<Context>("create a context", clCreateContext, nullptr, 1U, &device, nullptr, nullptr);
}

inline Queue create_queue(cl_context context, cl_device_id device) {
    return create<Queue>("create a queue", clCreateCommandQueue, context, device, cl_command_queue_properties{0});
}

struct Device {
    cl_device_id id = nullptr;
    bool is_cpu = false;
    std::string name;
    std::string driver; // the platform and every version that a built program depends on
    bool has_doubles = false;
    bool has_host_byte_order = false;
    bool takes_register_budget = false;
    std::size_t compute_units = 0;
    std::size_t wavefront = 0; // only AMD's own runtimes tell
    std::size_t double_lanes = 0;
    std::string known_fault{}; // why its driver gets no work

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
    std::size_t usual_group() const { return is_cpu ? 1 : 128; }
    std::string identity() const { return name + '\n' + driver; }
};

// Sets each one's `processor`.
void number_processors(std::vector<Device>& devices);

// The devices on every platform that answers. Empty if OpenCL is absent or not usable. A driver can hang in this.
std::vector<Device> find_devices();
// The same, or DeviceError if it takes longer than `patience`.
std::vector<Device> find_devices(Seconds patience);

} // namespace clhsm::host::cl
