#include "host/opencl/device.h"

#include "support/text.h"

#include <algorithm>
#include <array>
#include <bit>

namespace clhsm::host::cl {
namespace {

constexpr cl_uint amd = 0x1002;
constexpr cl_uint intel = 0x8086;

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

std::string known_fault_of(cl_device_id id, bool is_rusticl, const std::string& version, const std::string& driver) {
    // Its queues would go on writing to memory that we have wiped or freed.
    if (is_rusticl && driver.starts_with("22."))
        return "the rusticl of Mesa " + driver + " does not wait in clFinish after a clFlush; that of Mesa 26.2 works";
    // Such a driver has no clEnqueueFillBuffer, and the loader would call a null pointer for it.
    if (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1"))
        return "its driver has " + version + ", and 1.2 is needed; in place of Mesa's Clover, use Mesa 26.2's rusticl";
    if ((device_info<cl_bool>(id, CL_DEVICE_ENDIAN_LITTLE) == CL_TRUE) != (std::endian::native == std::endian::little))
        return "the device's byte order is not the host's";
    return {};
}

} // namespace

Device describe(cl_platform_id platform, cl_device_id id) {
    constexpr cl_device_fp_config needed = CL_FP_FMA | CL_FP_ROUND_TO_NEAREST;
    const std::string extensions = text_info(clGetDeviceInfo, id, CL_DEVICE_EXTENSIONS);
    Device device;
    device.id = id;
    device.is_cpu = (device_info<cl_device_type>(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
    device.name = text_info(clGetDeviceInfo, id, CL_DEVICE_NAME);
    const std::string version = text_info(clGetDeviceInfo, id, CL_DEVICE_VERSION);
    const std::string driver = text_info(clGetDeviceInfo, id, CL_DRIVER_VERSION);
    device.driver = text_info(clGetPlatformInfo, platform, CL_PLATFORM_VERSION) + "; " + version + "; " + driver;
    device.has_doubles = (device_info<cl_device_fp_config>(id, CL_DEVICE_DOUBLE_FP_CONFIG) & needed) == needed;
    device.shares_memory = device_info<cl_bool>(id, CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_TRUE;
    device.memory_size = device_info<cl_ulong>(id, CL_DEVICE_GLOBAL_MEM_SIZE);
    device.takes_register_budget = has(extensions, "cl_nv_compiler_options");
    device.compute_units = std::max(1U, device_info<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS));
    device.double_lanes = device_info<cl_uint>(id, CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE);
    if (has(extensions, "cl_amd_device_attribute_query")) device.wavefront = device_info<cl_uint>(id, 0x4043);
    device.platform = platform;
    device.vendor = device_info<cl_uint>(id, CL_DEVICE_VENDOR_ID);
    device.bus = bus_of(id, extensions);

    const std::string runtime = text_info(clGetPlatformInfo, platform, CL_PLATFORM_NAME);
    // PoCL 5 can abort if a kernel starts on a larger grid while it still runs on another. Each has all cores anyway.
    device.can_overlap_kernels = !device.is_cpu || runtime != "Portable Computing Language";
    const bool is_rusticl = runtime == "rusticl";
    device.known_fault = known_fault_of(id, is_rusticl, version, driver);
    const bool is_llvmpipe = is_rusticl && device.is_cpu;
    device.can_run_teams = !is_llvmpipe; // its compiler crashes on them
    if (!device.is_cpu && !is_rusticl && has(extensions, "cl_intel_required_subgroup_size"))
        device.narrowest_simd = device_info<std::array<std::size_t, 8>>(id, 0x4108)[0];
    // NVIDIA's ladders are 3% faster with their masks on the stack.
    if (!device.is_cpu && !device.takes_register_budget) device.definitions += " -DNO_STACK=1";
    if (is_rusticl) device.definitions += " -DFOR_MESA=1";
    if (is_llvmpipe) device.definitions += " -DFOR_LLVMPIPE=1";
    if (device.narrowest_simd != 0) device.definitions += " -DFOR_INTEL=1";
    return device;
}

// Intel's compute unit is one vector engine. AMD's runtimes count RDNA, whose wavefronts are of 32, in pairs of units.
std::size_t Device::shader_cores() const {
    if (vendor == intel) return compute_units * 8;
    return compute_units * (vendor == amd && wavefront != 32 ? 64 : 128);
}

// NVIDIA runs all of the queues side by side, so one item for each shader core is enough. ROCm runs four, and Intel's
// threads and AMD's waves must be several deep. The upper limits bound the host's memory and the device's, of which the
// queues take at most a quarter. That is also the least that one buffer may have.
std::size_t Device::usual_chunk() const {
    const std::size_t depth = vendor == amd || vendor == intel ? 4 : 1;
    const std::size_t wanted = is_cpu ? compute_units * 1024 : depth * shader_cores();
    return std::clamp<std::size_t>(std::min(wanted, memory_size / 262144), 128, 32768);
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

} // namespace clhsm::host::cl
