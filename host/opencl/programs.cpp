#include "host/opencl/programs.h"

#include "host/error.h"
#include "support/text.h"

namespace clhsm::host::cl {
namespace {

Bytes binary_of(cl_program program) {
    std::size_t size = 0;
    if (clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr) != CL_SUCCESS) return {};
    Bytes binary(size);
    std::uint8_t* start = binary.data();
    return clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof start, &start, nullptr) == CL_SUCCESS ? binary
                                                                                                       : Bytes();
}

std::string build_log(cl_program program, cl_device_id device) {
    std::size_t size = 0;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
    std::string log(size, '\0');
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
    return printable(trim(log.c_str()).substr(0, 1000));
}

// scripts/kernel_builds.py and intel_code.py have the same, for compilers that are run without a device.
std::string options_for(const Device& device, const Kernel& kernel, FieldForm form, std::size_t lanes,
                        bool is_in_teams) {
    // Warnings are off because some drivers print them on the host program's terminal.
    std::string options = "-cl-std=CL1.2 -w -DLANES=" + std::to_string(lanes) +
                          " -DFIELD_F64=" + (form == FieldForm::f64 ? "1" : "0") + device.definitions;
    if (is_in_teams) options += " -DIN_TEAMS=1";
    const std::optional<std::string_view> budget = kernel.declared("REGISTER_BUDGET");
    if (budget && device.takes_register_budget && form == FieldForm::f64 && lanes == 1)
        options += " -cl-nv-maxrregcount=" + std::string(*budget);
    // Left to itself, Intel's compiler spills a field's variables to gain more work-items.
    if (device.narrowest_simd != 0 && kernel.declared("LIMBS"))
        options += " -cl-intel-256-GRF-per-thread -DSIMD_WIDTH=" + std::to_string(device.narrowest_simd);
    return options;
}

} // namespace

cl_program Programs::program(const Kernel& kernel, FieldForm form, std::size_t lanes, bool is_in_teams) {
    const auto known = [&] {
        const std::lock_guard lock(mutex_);
        return programs_[{&kernel, form, lanes, is_in_teams}].get();
    };
    if (cl_program program = known()) return program;
    const std::lock_guard building(building_);
    if (cl_program program = known()) return program;

    const std::string options = options_for(device_, kernel, form, lanes, is_in_teams);
    const std::string identity = device_.identity() + '\n' + options + '\n' + kernel.source;
    Program program;
    if (const auto cached = cache_.load(identity)) program = load(*cached, options);
    if (!program) {
        program = build(kernel, options);
        if (const Bytes binary = binary_of(program.get()); !binary.empty()) cache_.store(identity, binary);
    }
    const std::lock_guard lock(mutex_);
    return (programs_[{&kernel, form, lanes, is_in_teams}] = std::move(program)).get();
}

// Null if the driver refuses the binary.
Program Programs::load(ByteView binary, const std::string& options) const {
    const std::size_t size = binary.size();
    const std::uint8_t* start = binary.data();
    Program program(clCreateProgramWithBinary(context_, 1, &device_.id, &size, &start, nullptr, nullptr));
    const bool usable =
        program && clBuildProgram(program.get(), 1, &device_.id, options.c_str(), nullptr, nullptr) == CL_SUCCESS;
    return usable ? std::move(program) : nullptr;
}

Program Programs::build(const Kernel& kernel, const std::string& options) const {
    const char* source = kernel.source;
    auto program = create<Program>("create a program", clCreateProgramWithSource, context_, 1U, &source, nullptr);
    if (clBuildProgram(program.get(), 1, &device_.id, options.c_str(), nullptr, nullptr) != CL_SUCCESS)
        throw DeviceError(std::string("OpenCL could not build ") + kernel.name + ": " +
                          build_log(program.get(), device_.id));
    return program;
}

cl_mem Programs::table(const Pipeline& pipeline) {
    if (pipeline.table == nullptr) return nullptr;
    const std::lock_guard lock(mutex_);
    Buffer& buffer = tables_[pipeline.table];
    if (!buffer) {
        const std::span<const std::uint32_t> words = pipeline.table();
        buffer = create<Buffer>("upload a table", clCreateBuffer, context_,
                                cl_mem_flags{CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR}, words.size_bytes(),
                                const_cast<std::uint32_t*>(words.data()));
    }
    return buffer.get();
}

} // namespace clhsm::host::cl
