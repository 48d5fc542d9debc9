#include "host/diagnostics/kernel_resources.h"

#include "host/error.h"
#include "host/opencl/programs.h"
#include "host/threads/background.h"

namespace clhsm::host {

std::vector<KernelResources> kernel_resources(const cl::Device& device, const Settings& settings, const Tuning& build,
                                              const std::vector<const Pipeline*>& pipelines) {
    if (!device.known_fault.empty()) throw DeviceError(device.known_fault);
    std::map<std::string_view, const Kernel*> kernels;
    for (const Pipeline* pipeline : pipelines) {
        for (const Stage& stage : pipeline->stages) kernels[stage.kernel->name] = stage.kernel;
    }
    const auto found = std::make_shared<std::vector<KernelResources>>();
    const auto ask_all = [device, cache = settings.cache, build, kernels, found] {
        const cl::Context context = cl::create_context(device.id);
        cl::Programs programs(device, context.get(), BinaryCache(cache));
        for (const auto& [name, source] : kernels) {
            const auto kernel = cl::create<cl::KernelObject>(
                "create a kernel", clCreateKernel,
                programs.program(*source, build.form.value_or(FieldForm::i32), build.lanes), source->name);
            found->push_back(
                {source->name, cl::kernel_info<cl_ulong>(kernel.get(), device, CL_KERNEL_PRIVATE_MEM_SIZE),
                 cl::kernel_info<std::size_t>(kernel.get(), device, CL_KERNEL_WORK_GROUP_SIZE),
                 cl::kernel_info<std::size_t>(kernel.get(), device, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)});
        }
    };
    if (!run_within(settings.limits.build_timeout(), ask_all)) throw DeviceError("its driver does not answer");
    return *found;
}

} // namespace clhsm::host
