#include "host/opencl/runtime.h"

#include "host/error.h"
#include "support/text.h"

#include <unistd.h>

#include <atomic>
#include <bit>
#include <mutex>

namespace clhsm::host::cl {
namespace {

std::atomic<pid_t> owner{0};
std::atomic<bool> exiting{false};

template <class Function, class Object>
std::string text_info(Function query, Object object, cl_uint name) {
    std::size_t size = 0;
    if (query(object, name, 0, nullptr, &size) != CL_SUCCESS) return {};
    std::string text(size, '\0');
    if (query(object, name, size, text.data(), nullptr) != CL_SUCCESS) return {};
    return printable(trim(text.c_str()));
}

template <class T>
T device_info(cl_device_id device, cl_device_info name) {
    T value{};
    return clGetDeviceInfo(device, name, sizeof value, &value, nullptr) == CL_SUCCESS ? value : T{};
}

// Runs a query that first gives a count and then fills a list. A failure gives an empty list.
template <class T, class Query>
std::vector<T> list_of(Query query) {
    cl_uint count = 0;
    if (query(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
    std::vector<T> list(count);
    return query(count, list.data(), nullptr) == CL_SUCCESS ? list : std::vector<T>();
}

Device describe(cl_platform_id platform, cl_device_id id) {
    constexpr cl_device_fp_config needed = CL_FP_FMA | CL_FP_ROUND_TO_NEAREST;
    Device device;
    device.id = id;
    device.is_cpu = (device_info<cl_device_type>(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
    device.name = text_info(clGetDeviceInfo, id, CL_DEVICE_NAME);
    device.driver = text_info(clGetPlatformInfo, platform, CL_PLATFORM_VERSION) + "; " +
                    text_info(clGetDeviceInfo, id, CL_DEVICE_VERSION) + "; " +
                    text_info(clGetDeviceInfo, id, CL_DRIVER_VERSION);
    device.has_doubles = (device_info<cl_device_fp_config>(id, CL_DEVICE_DOUBLE_FP_CONFIG) & needed) == needed;
    device.has_host_byte_order =
        (device_info<cl_bool>(id, CL_DEVICE_ENDIAN_LITTLE) == CL_TRUE) == (std::endian::native == std::endian::little);
    device.compute_units = std::max(1U, device_info<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS));
    device.double_lanes = device_info<cl_uint>(id, CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE);
    return device;
}

} // namespace

bool is_usable() { return !exiting && (owner == 0 || owner == getpid()); }

void check(cl_int code, const char* what) {
    if (code != CL_SUCCESS)
        throw DeviceError(std::string("OpenCL could not ") + what + " (error " + std::to_string(code) + ")");
}

std::vector<Device> find_devices(cl_device_type types) {
    if (!is_usable()) return {};
    // Some drivers' first enumeration is not safe from two threads.
    static const Immortal<std::mutex> mutex;
    const bool is_first = owner.exchange(getpid()) == 0;
    const std::lock_guard lock(*mutex);

    std::vector<Device> devices;
    for (cl_platform_id platform : list_of<cl_platform_id>(clGetPlatformIDs)) {
        const auto query = [&](cl_uint room, cl_device_id* ids, cl_uint* count) {
            return clGetDeviceIDs(platform, types, room, ids, count);
        };
        for (cl_device_id id : list_of<cl_device_id>(query)) devices.push_back(describe(platform, id));
    }
    // Exit handlers run newest first, so this one runs before the drivers' and before the host's older ones.
    if (is_first && std::atexit([] { exiting = true; }) != 0) throw std::bad_alloc();
    return devices;
}

} // namespace clhsm::host::cl
