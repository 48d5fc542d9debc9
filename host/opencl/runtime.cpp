#include "host/opencl/runtime.h"

#include "host/error.h"
#include "host/threads/background.h"

#include <unistd.h>

#include <atomic>
#include <mutex>

namespace clhsm::host::cl {
namespace {

std::atomic<pid_t> owner{0};
std::atomic<bool> exiting{false};

// Runs a query that first gives a count and then fills a list. A failure gives an empty list.
template <class T, class Query>
std::vector<T> list_of(Query query) {
    cl_uint count = 0;
    if (query(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
    std::vector<T> list(count);
    return query(count, list.data(), nullptr) == CL_SUCCESS ? list : std::vector<T>();
}

} // namespace

bool is_usable() { return !exiting && (owner == 0 || owner == getpid()); }

void check(cl_int code, const char* what) {
    if (code != CL_SUCCESS)
        throw DeviceError(std::string("OpenCL could not ") + what + " (error " + std::to_string(code) + ")");
}

std::vector<Device> find_devices() {
    if (!is_usable()) return {};
    // Some drivers' first enumeration is not safe from two threads.
    static const Immortal<std::mutex> mutex;
    const bool is_first = owner.exchange(getpid()) == 0;
    const std::lock_guard lock(*mutex);

    std::vector<Device> devices;
    for (cl_platform_id platform : list_of<cl_platform_id>(clGetPlatformIDs)) {
        const auto query = [&](cl_uint room, cl_device_id* ids, cl_uint* count) {
            return clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, room, ids, count);
        };
        for (cl_device_id id : list_of<cl_device_id>(query)) devices.push_back(describe(platform, id));
    }
    // Exit handlers run newest first, so this one runs before the drivers' and before the host's older ones.
    const auto at_exit = [] {
        end_background();
        exiting = true;
    };
    if (is_first && std::atexit(at_exit) != 0) throw std::bad_alloc();
    number_processors(devices);
    return devices;
}

std::vector<Device> find_devices(Seconds patience) {
    const auto found = std::make_shared<std::vector<Device>>();
    if (!run_within(patience, [found] { *found = find_devices(); }))
        throw DeviceError("an OpenCL driver does not answer when asked for its devices");
    return *found;
}

} // namespace clhsm::host::cl
