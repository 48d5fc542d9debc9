// The OpenCL C API, with owned handles and errors as exceptions. Khronos's C++ header would bring static
// destructors into the module.
#pragma once

#include "host/opencl/device.h"
#include "host/threads/clock.h"
#include "support/handles.h"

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

template <class T>
T kernel_info(cl_kernel kernel, const Device& device, cl_kernel_work_group_info name) {
    T value{};
    check(clGetKernelWorkGroupInfo(kernel, device.id, name, sizeof value, &value, nullptr), "ask about a kernel");
    return value;
}

inline Context create_context(cl_device_id device) {
    return create<Context>("create a context", clCreateContext, nullptr, 1U, &device, nullptr, nullptr);
}

inline Queue create_queue(cl_context context, cl_device_id device) {
    return create<Queue>("create a queue", clCreateCommandQueue, context, device, cl_command_queue_properties{0});
}

// The devices on every platform that answers. Empty if OpenCL is absent or not usable. A driver can hang in this.
std::vector<Device> find_devices();
// The same, or DeviceError if it takes longer than `patience`.
std::vector<Device> find_devices(Seconds patience);

} // namespace clhsm::host::cl
