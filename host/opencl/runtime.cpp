#include "host/opencl/runtime.h"

#include "host/error.h"
#include "host/threads/background.h"
#include "support/text.h"

#include <unistd.h>

#include <array>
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

bool has(std::string_view extensions, std::string_view name) { return extensions.find(name) != std::string_view::npos; }

// From cl_khr_pci_bus_info, or else NVIDIA's or AMD's older query. Those give no domain.
std::optional<cl_uint> bus_of(cl_device_id id, std::string_view extensions) {
    if (has(extensions, "cl_khr_pci_bus_info")) {
        const auto place = device_info<std::array<cl_uint, 4>>(id, 0x410F);
        return place[0] << 8 | place[1];
    }
    if (has(extensions, "cl_nv_device_attribute_query")) return device_info<cl_uint>(id, 0x4008);
    if (has(extensions, "cl_amd_device_attribute_query")) return device_info<std::array<cl_uchar, 24>>(id, 0x4037)[21];
    return std::nullopt;
}

// Where a runtime does not say where a device is, it must at least be the same model.
bool could_be_same(const Device& a, const Device& b) {
    return a.platform != b.platform && a.vendor == b.vendor &&
           (a.bus && b.bus ? a.bus == b.bus : a.compute_units == b.compute_units);
}

// Its queues would go on writing to memory that we have wiped or freed.
std::string known_fault_of(cl_platform_id platform, cl_device_id id) {
    const std::string version = text_info(clGetDeviceInfo, id, CL_DRIVER_VERSION);
    if (text_info(clGetPlatformInfo, platform, CL_PLATFORM_NAME) != "rusticl" || !version.starts_with("22.")) return {};
    return "the rusticl of Mesa " + version + " does not wait in clFinish after a clFlush; use a later driver";
}

Device describe(cl_platform_id platform, cl_device_id id) {
    constexpr cl_device_fp_config needed = CL_FP_FMA | CL_FP_ROUND_TO_NEAREST;
    const std::string extensions = text_info(clGetDeviceInfo, id, CL_DEVICE_EXTENSIONS);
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
    device.takes_register_budget = has(extensions, "cl_nv_compiler_options");
    device.compute_units = std::max(1U, device_info<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS));
    device.double_lanes = device_info<cl_uint>(id, CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE);
    if (has(extensions, "cl_amd_device_attribute_query")) device.wavefront = device_info<cl_uint>(id, 0x4043);
    device.known_fault = known_fault_of(platform, id);
    device.platform = platform;
    device.vendor = device_info<cl_uint>(id, CL_DEVICE_VENDOR_ID);
    device.bus = bus_of(id, extensions);
    return device;
}

} // namespace

bool is_usable() { return !exiting && (owner == 0 || owner == getpid()); }

void check(cl_int code, const char* what) {
    if (code != CL_SUCCESS)
        throw DeviceError(std::string("OpenCL could not ") + what + " (error " + std::to_string(code) + ")");
}

// Intel's compute unit is one vector engine. AMD's runtimes count RDNA, whose wavefronts are of 32, in pairs of units.
std::size_t Device::shader_cores() const {
    constexpr cl_uint amd = 0x1002;
    constexpr cl_uint intel = 0x8086;
    if (vendor == intel) return compute_units * 8;
    return compute_units * (vendor == amd && wavefront != 32 ? 64 : 128);
}

void number_processors(std::vector<Device>& devices) {
    std::vector<std::vector<const Device*>> processors; // the views of each
    for (Device& device : devices) {
        device.processor = 0;
        if (device.is_cpu) continue;
        const auto fits = [&](const std::vector<const Device*>& views) {
            return std::all_of(views.begin(), views.end(),
                               [&](const Device* view) { return could_be_same(*view, device); });
        };
        const auto index =
            static_cast<std::size_t>(std::find_if(processors.begin(), processors.end(), fits) - processors.begin());
        if (index == processors.size()) processors.emplace_back();
        processors[index].push_back(&device);
        device.processor = index + 1;
    }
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
