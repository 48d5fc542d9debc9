#define _POSIX_C_SOURCE 200809L
#include "pretend_gpu.h"

#include "../../opencl/base/contract.h"

#include <CL/cl.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define REAL(name) \
    __typeof__(name)* real = NULL; \
    *(void**)&real = dlsym(loader, #name)

enum { MOST_GPUS = 2, ANY_GPU = -1, MOST_KEPT = 256 };

static void* loader;
static cl_platform_id platform;
static cl_device_id parts[MOST_GPUS];
static atomic_int gpus;
static atomic_int culprit = ANY_GPU;
static const char* _Atomic current_fault = "none";
static atomic_long launches_until_fault;
static atomic_long launches[MOST_GPUS];
static atomic_int stuck_threads;
static atomic_int keeps_buffers;
static cl_mem _Atomic kept[MOST_KEPT];
static atomic_int kept_count;
static atomic_int shares_memory;
static atomic_long copied_bytes;

/* Each buffer that a queue's kernels have been given since it last finished. */
static struct {
    cl_command_queue queue;
    cl_mem buffer;
} uses[MOST_KEPT];
static pthread_mutex_t uses_mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local cl_mem second_argument; /* a table, or the packets' keys */
static atomic_long clashes;

__attribute__((constructor)) static void start(void) {
    loader = dlopen("libOpenCL.so.1", RTLD_NOW);
    const char* fault = getenv("PRETEND_GPU");
    const char* count = getenv("PRETEND_GPUS");
    if (fault != NULL) current_fault = fault;
    gpus = count != NULL ? (int)strtol(count, NULL, 10) : fault != NULL;
}

void pretend_gpus(int count) { gpus = count; }
void pretend_culprit(int index) { culprit = index; }
long pretend_launches(int index) { return launches[index]; }
int pretend_stuck_threads(void) { return stuck_threads; }
void pretend_shared_memory(int is_on) { shares_memory = is_on; }
long pretend_copied_bytes(void) { return copied_bytes; }
long pretend_clashes(void) { return clashes; }

static void note_use(cl_command_queue queue, cl_mem buffer) {
    pthread_mutex_lock(&uses_mutex);
    int place = 0;
    while (place < MOST_KEPT - 1 && uses[place].queue != NULL) place++;
    uses[place].queue = queue;
    uses[place].buffer = buffer;
    pthread_mutex_unlock(&uses_mutex);
}

static void end_uses(cl_command_queue queue) {
    pthread_mutex_lock(&uses_mutex);
    for (int i = 0; i < MOST_KEPT; i++) {
        if (uses[i].queue == queue) uses[i].queue = NULL;
    }
    pthread_mutex_unlock(&uses_mutex);
}

static void note_write(cl_command_queue queue, cl_mem buffer) {
    pthread_mutex_lock(&uses_mutex);
    for (int i = 0; i < MOST_KEPT; i++)
        clashes += uses[i].queue != NULL && uses[i].queue != queue && uses[i].buffer == buffer;
    pthread_mutex_unlock(&uses_mutex);
}

void pretend_fault(const char* fault, long after_launches) {
    launches_until_fault = after_launches;
    current_fault = fault;
}

static int index_of(cl_command_queue queue) {
    cl_device_id device = NULL;
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): OpenCL takes the size of a handle */
    clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL);
    return device == parts[1];
}

static int suffers(const char* fault, cl_command_queue queue) {
    return launches_until_fault <= 0 && strcmp(current_fault, fault) == 0 &&
           (queue == NULL || culprit == ANY_GPU || culprit == index_of(queue));
}

static void stick_while(const char* fault, cl_command_queue queue) {
    if (!suffers(fault, queue)) return;
    stuck_threads++;
    while (suffers(fault, queue)) nanosleep(&(struct timespec){0, 1000000}, NULL);
    stuck_threads--;
}

/* A device that cannot be cut stands for the first GPU itself. */
static void cut_first_cpu(void) {
    REAL(clGetDeviceIDs);
    cl_platform_id platforms[16];
    cl_uint count = 0;
    cl_device_id whole = NULL;
    if (clGetPlatformIDs(16, platforms, &count) != CL_SUCCESS) return;
    for (cl_uint i = 0; i < count && i < 16 && whole == NULL; i++) {
        if (real(platforms[i], CL_DEVICE_TYPE_CPU, 1, &whole, NULL) == CL_SUCCESS) platform = platforms[i];
    }
    const cl_device_partition_property each_one[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 1,
                                                     CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
    cl_uint most = 0;
    if (whole != NULL) clGetDeviceInfo(whole, CL_DEVICE_PARTITION_MAX_SUB_DEVICES, sizeof most, &most, NULL);
    if (most < MOST_GPUS || clCreateSubDevices(whole, each_one, MOST_GPUS, parts, NULL) != CL_SUCCESS) parts[0] = whole;
}

cl_int clGetDeviceIDs(cl_platform_id asked, cl_device_type type, cl_uint room, cl_device_id* devices, cl_uint* count) {
    REAL(clGetDeviceIDs);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (gpus == 0) return real(asked, type, room, devices, count);
    stick_while("stuck-listing", NULL);
    pthread_once(&once, cut_first_cpu);
    if (asked != platform) return CL_DEVICE_NOT_FOUND;
    const cl_uint offered = gpus > 1 && parts[1] != NULL ? 2 : 1;
    for (cl_uint i = 0; i < room && i < offered; i++) devices[i] = parts[i];
    if (count != NULL) *count = offered;
    return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void* value, size_t* size) {
    REAL(clGetDeviceInfo);
    const cl_int code = real(device, name, room, value, size);
    if (gpus != 0 && name == CL_DEVICE_TYPE && value != NULL) *(cl_device_type*)value = CL_DEVICE_TYPE_GPU;
    /* Not the processor's maker, whose GPUs may have compute units of another size. */
    if (gpus != 0 && name == CL_DEVICE_VENDOR_ID && value != NULL) *(cl_uint*)value = 1;
    if (gpus != 0 && name == CL_DEVICE_HOST_UNIFIED_MEMORY && value != NULL) *(cl_bool*)value = shares_memory != 0;
    if (name == CL_DEVICE_VERSION && value != NULL && suffers("old", NULL)) ((char*)value)[7] = ((char*)value)[9] = '1';
    return code;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void(CL_CALLBACK* notify)(cl_program, void*), void* data) {
    REAL(clBuildProgram);
    stick_while("stuck-building", NULL);
    return suffers("unbuildable", NULL) ? CL_BUILD_PROGRAM_FAILURE
                                        : real(program, count, devices, options, notify, data);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* start, cl_int* code) {
    REAL(clCreateBuffer);
    if (suffers("full", NULL)) {
        *code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return NULL;
    }
    cl_mem buffer = real(context, flags, size, start, code);
    if (buffer != NULL && keeps_buffers && clRetainMemObject(buffer) == CL_SUCCESS)
        kept[kept_count++ % MOST_KEPT] = buffer;
    return buffer;
}

void pretend_keep_buffers(int is_on) {
    keeps_buffers = is_on;
    while (kept_count > 0) clReleaseMemObject(kept[--kept_count % MOST_KEPT]);
}

int pretend_holds(const void* bytes, size_t size) {
    int is_found = 0;
    for (int i = 0; i < kept_count && i < MOST_KEPT && !is_found; i++) {
        cl_context context = NULL;
        size_t length = 0;
        /* NOLINTNEXTLINE(bugprone-sizeof-expression): OpenCL takes the size of a handle */
        clGetMemObjectInfo(kept[i], CL_MEM_CONTEXT, sizeof context, &context, NULL);
        clGetMemObjectInfo(kept[i], CL_MEM_SIZE, sizeof length, &length, NULL);
        cl_command_queue queue = clCreateCommandQueue(context, parts[0], 0, NULL);
        char* copy = malloc(length);
        if (copy == NULL || clEnqueueReadBuffer(queue, kept[i], CL_TRUE, 0, length, copy, 0, NULL, NULL) != CL_SUCCESS)
            abort();
        for (size_t at = 0; at + size <= length && !is_found; at++) is_found = memcmp(copy + at, bytes, size) == 0;
        free(copy);
        clReleaseCommandQueue(queue);
    }
    return is_found;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
    REAL(clSetKernelArg);
    if (index == 1) second_argument = size == sizeof(void*) && value != NULL ? *(const cl_mem*)value : NULL;
    return real(kernel, index, size, value);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                            const void* source, cl_uint waits, const cl_event* wait_list, cl_event* event) {
    REAL(clEnqueueWriteBuffer);
    note_write(queue, buffer);
    copied_bytes += (long)size;
    return real(queue, buffer, blocks, offset, size, source, waits, wait_list, event);
}

/* Drivers often allocate only when a kernel first needs a buffer. */
cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                              const size_t* items, const size_t* group, cl_uint waits, const cl_event* wait_list,
                              cl_event* event) {
    REAL(clEnqueueNDRangeKernel);
    stick_while("stuck-launching", queue);
    if (suffers("silent", queue)) return CL_SUCCESS;
    if (suffers("full", queue)) return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if (suffers("gone", queue)) return CL_DEVICE_NOT_AVAILABLE;
    launches_until_fault--;
    if (second_argument != NULL) note_use(queue, second_argument);
    if (gpus != 0) launches[index_of(queue)]++;
    return real(queue, kernel, dimensions, offset, items, group, waits, wait_list, event);
}

cl_int clFinish(cl_command_queue queue) {
    REAL(clFinish);
    stick_while("stuck-waiting", queue);
    const cl_int code = real(queue);
    end_uses(queue);
    return suffers("gone", queue) ? CL_DEVICE_NOT_AVAILABLE : code;
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                           void* target, cl_uint waits, const cl_event* wait_list, cl_event* event) {
    REAL(clEnqueueReadBuffer);
    copied_bytes += (long)size;
    const int garbles = suffers("garbling", queue);
    const int approves = suffers("credulous", queue);
    const cl_int code =
        real(queue, buffer, blocks || garbles || approves, offset, size, target, waits, wait_list, event);
    if (code != CL_SUCCESS || !(garbles || approves)) return code;

    /* Verdicts and results may come in one piece. */
    cl_uint* words = target;
    for (size_t i = 0; i < size / 4; i++) {
        const int is_refusal = words[i] >> 4 == CLHSM_VERDICT_BAD_MAC >> 4;
        if (approves && is_refusal) words[i] = CLHSM_VERDICT_OK;
        if (garbles && !is_refusal && words[i] != CLHSM_VERDICT_OK) words[i] ^= 0x10101010;
    }
    return code;
}
