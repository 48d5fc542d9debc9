// As much of OpenCL as a back end needs. Buffers are the host's memory, and each command is done when it returns.
#include "support/bytes.h"
#include "tests/amd/emulator.h"

#include <CL/cl.h>

#include <cstring>
#include <string>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): OpenCL names these
struct _cl_context {};
struct _cl_command_queue {};

struct _cl_mem {
    clhsm::Bytes bytes;
};

struct _cl_program {
    std::string options;
};

struct _cl_kernel {
    std::string name;
    std::string options;
    clhsm::Bytes arguments{};
};
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

namespace {

template <class T>
T* made(T* object, cl_int* code) {
    *code = CL_SUCCESS;
    return object;
}

template <class T>
cl_int release(T* object) {
    delete object;
    return CL_SUCCESS;
}

cl_int copy(void* target, const void* source, size_t size) {
    std::memcpy(target, source, size);
    return CL_SUCCESS;
}

} // namespace

cl_context clCreateContext(const cl_context_properties*, cl_uint, const cl_device_id*,
                           void (*)(const char*, const void*, size_t, void*), void*, cl_int* code) {
    return made(new _cl_context, code);
}

cl_command_queue clCreateCommandQueue(cl_context, cl_device_id, cl_command_queue_properties, cl_int* code) {
    static _cl_command_queue only;
    return made(&only, code);
}

// The bytes are not zeros, since a GPU's are not.
cl_mem clCreateBuffer(cl_context, cl_mem_flags, size_t size, void* start, cl_int* code) {
    auto* buffer = new _cl_mem{clhsm::Bytes(size, 0xa5)};
    if (start != nullptr) copy(buffer->bytes.data(), start, size);
    return made(buffer, code);
}

cl_program clCreateProgramWithSource(cl_context, cl_uint, const char**, const size_t*, cl_int* code) {
    return made(new _cl_program, code);
}

cl_int clBuildProgram(cl_program program, cl_uint, const cl_device_id*, const char* options,
                      void (*)(cl_program, void*), void*) {
    program->options = options;
    return CL_SUCCESS;
}

cl_int clGetProgramInfo(cl_program, cl_program_info, size_t, void*, size_t*) { return CL_INVALID_VALUE; }

cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* code) {
    return made(new _cl_kernel{name, program->options}, code);
}

cl_int clGetKernelWorkGroupInfo(cl_kernel, cl_device_id, cl_kernel_work_group_info, size_t, void* value, size_t*) {
    constexpr size_t largest_group = 256;
    return copy(value, &largest_group, sizeof largest_group);
}

// They come in order, and the buffers first.
cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
    if (index == 0) kernel->arguments.clear();
    const void* address = nullptr;
    if (size == sizeof address) {
        if (cl_mem buffer = *static_cast<const cl_mem*>(value)) address = buffer->bytes.data();
        value = static_cast<const void*>(&address);
    }
    clhsm::append(kernel->arguments, clhsm::ByteView(static_cast<const std::uint8_t*>(value), size));
    return CL_SUCCESS;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue, cl_kernel kernel, cl_uint, const size_t*, const size_t* work_items,
                              const size_t* group, cl_uint, const cl_event*, cl_event*) {
    return emulated_launch(kernel->name.c_str(), kernel->options.c_str(), kernel->arguments.data(),
                           kernel->arguments.size(), *work_items, *group)
               ? CL_SUCCESS
               : CL_INVALID_KERNEL;
}

cl_int clEnqueueWriteBuffer(cl_command_queue, cl_mem buffer, cl_bool, size_t offset, size_t size, const void* source,
                            cl_uint, const cl_event*, cl_event*) {
    return copy(&buffer->bytes.at(offset), source, size);
}

cl_int clEnqueueReadBuffer(cl_command_queue, cl_mem buffer, cl_bool, size_t offset, size_t size, void* target, cl_uint,
                           const cl_event*, cl_event*) {
    return copy(target, &buffer->bytes.at(offset), size);
}

cl_int clEnqueueFillBuffer(cl_command_queue, cl_mem buffer, const void* pattern, size_t width, size_t offset,
                           size_t size, cl_uint, const cl_event*, cl_event*) {
    for (size_t at = offset; at < offset + size; at += width) copy(&buffer->bytes.at(at), pattern, width);
    return CL_SUCCESS;
}

void* clEnqueueMapBuffer(cl_command_queue, cl_mem buffer, cl_bool, cl_map_flags, size_t offset, size_t, cl_uint,
                         const cl_event*, cl_event*, cl_int* code) {
    return made(&buffer->bytes.at(offset), code);
}

cl_int clEnqueueUnmapMemObject(cl_command_queue, cl_mem, void*, cl_uint, const cl_event*, cl_event*) {
    return CL_SUCCESS;
}
cl_int clFlush(cl_command_queue) { return CL_SUCCESS; }
cl_int clFinish(cl_command_queue) { return CL_SUCCESS; }
cl_int clRetainCommandQueue(cl_command_queue) { return CL_SUCCESS; }
cl_int clReleaseCommandQueue(cl_command_queue) { return CL_SUCCESS; }
cl_int clReleaseContext(cl_context context) { return release(context); }
cl_int clReleaseMemObject(cl_mem buffer) { return release(buffer); }
cl_int clReleaseProgram(cl_program program) { return release(program); }
cl_int clReleaseKernel(cl_kernel kernel) { return release(kernel); }
