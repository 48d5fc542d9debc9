#pragma once

#include "host/core/supply.h"
#include "host/opencl/programs.h"
#include "opencl/base/contract.h"

namespace clhsm::host::cl {

// How the kernels are built and launched on a device.
struct Shape {
    FieldForm form = FieldForm::i32;
    std::size_t lanes = 1;
    std::size_t group = 1;            // work-items in a work-group
    std::size_t shared_inversion = 1; // groups of lanes that share one
    bool has_teams = false;           // kernels that can, give each item a team of work-items

    // For a chunk that would leave most of a GPU idle.
    Shape spread() const { return {form, lanes, group, 1, true}; }
    bool is_in_teams(const Kernel& kernel) const { return has_teams && kernel.declared("SPREADS"); }
};

// Starts kernels on one queue. A kernel object holds its arguments, so each queue has its own.
class Launcher {
public:
    Launcher(cl_command_queue queue, Programs& programs) : queue_(queue), programs_(programs) {}

    // With at least so many work-items, or teams.
    template <class... Arguments>
    void launch(const Kernel& source, const Shape& shape, std::size_t workers, const Arguments&... arguments) {
        auto& [kernel, largest_group, is_in_teams] = kernels_[{&source, shape.form, shape.has_teams}];
        if (!kernel) {
            is_in_teams = shape.is_in_teams(source);
            kernel = create<KernelObject>("create a kernel", clCreateKernel,
                                          programs_.program(source, shape.form, shape.lanes, is_in_teams), source.name);
            largest_group = kernel_info<std::size_t>(kernel.get(), programs_.device(), CL_KERNEL_WORK_GROUP_SIZE);
        }
        cl_uint index = 0;
        // NOLINTNEXTLINE(bugprone-sizeof-expression): OpenCL takes the size of a handle
        (check(clSetKernelArg(kernel.get(), index++, sizeof(Arguments), &arguments), "set a kernel's argument"), ...);
        const std::size_t group =
            is_in_teams ? CLHSM_TEAM_GROUP : std::clamp<std::size_t>(largest_group, 1, shape.group);
        const std::size_t work_items = round_up(is_in_teams ? workers * CLHSM_TEAM_SIZE : workers, group);
        const std::unique_lock turn = programs_.take_turn();
        check(clEnqueueNDRangeKernel(queue_, kernel.get(), 1, nullptr, &work_items, &group, 0, nullptr, nullptr),
              "launch a kernel");
        if (turn) check(clFinish(queue_), "run a kernel");
    }

private:
    struct Launchable {
        KernelObject kernel;
        std::size_t largest_group = 1;
        bool is_in_teams = false;
    };

    cl_command_queue queue_;
    Programs& programs_;
    std::map<std::tuple<const Kernel*, FieldForm, bool>, Launchable> kernels_;
};

} // namespace clhsm::host::cl
