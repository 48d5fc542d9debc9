/* Preloaded, this makes every OpenCL device a GPU that misbehaves as PRETEND_GPU says:
 *   "silent"  it reports success and runs no kernel
 *   "dying"   it passes its self-test, and then fails whatever is large enough to be real work */
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) \
    __typeof__(name)* real = NULL; \
    *(void**)&real = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #name)

static int is_mode(const char* mode) {
    const char* given = getenv("PRETEND_GPU");
    return given != NULL && strcmp(given, mode) == 0;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void* value, size_t* size) {
    REAL(clGetDeviceInfo);
    const cl_int code = real(device, name, room, value, size);
    if (name == CL_DEVICE_TYPE && value != NULL) *(cl_device_type*)value = CL_DEVICE_TYPE_GPU;
    return code;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                              const size_t* items, const size_t* group, cl_uint waits, const cl_event* wait_list,
                              cl_event* event) {
    REAL(clEnqueueNDRangeKernel);
    if (is_mode("silent")) return CL_SUCCESS;
    if (is_mode("dying") && *items > 100) return CL_OUT_OF_RESOURCES;
    return real(queue, kernel, dimensions, offset, items, group, waits, wait_list, event);
}
