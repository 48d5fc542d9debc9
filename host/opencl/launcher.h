#pragma once

#include "host/core/supply.h"
#include "host/opencl/programs.h"

namespace clhsm::host::cl {

// How the kernels are built and launched on a device.
struct Shape {
    FieldForm form = FieldForm::i32;
    std::size_t lanes = 1;
    std::size_t group = 1;            // work-items in a work-group
    std::size_t shared_inversion = 1; // groups of lanes that share one
};

// Starts kernels on one queue. A kernel object holds its arguments, so each queue has its own.
class Launcher {
public:
    Launcher(cl_command_queue queue, cl_device_id device, Programs& programs)
        : queue_(queue), device_(device), programs_(programs) {}

    // With at least so many work-items.
    template <class... Arguments>
    void launch(const Kernel& source, const Shape& shape, std::size_t workers, const Arguments&... arguments) {
        auto& [kernel, largest_group] = kernels_[{&source, shape.form}];
        if (!kernel) {
            kernel = create<KernelObject>("create a kernel", clCreateKernel,
                                          programs_.program(source, shape.form, shape.lanes), source.name);
            check(clGetKernelWorkGroupInfo(kernel.get(), device_, CL_KERNEL_WORK_GROUP_SIZE, sizeof largest_group,
                                           &largest_group, nullptr),
                  "ask for a work-group size");
        }
        cl_uint index = 0;
        // NOLINTNEXTLINE(bugprone-sizeof-expression): OpenCL takes the size of a handle
        (check(clSetKernelArg(kernel.get(), index++, sizeof(Arguments), &arguments), "set a kernel's argument"), ...);
        const std::size_t group = std::clamp<std::size_t>(largest_group, 1, shape.group);
        const std::size_t work_items = round_up(workers, group);
        check(clEnqueueNDRangeKernel(queue_, kernel.get(), 1, nullptr, &work_items, &group, 0, nullptr, nullptr),
              "launch a kernel");
    }

private:
    struct Launchable {
        KernelObject kernel;
        std::size_t largest_group = 1;
    };

    cl_command_queue queue_;
    cl_device_id device_;
    Programs& programs_;
    std::map<std::pair<const Kernel*, FieldForm>, Launchable> kernels_;
};

} // namespace clhsm::host::cl
