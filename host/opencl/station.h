#pragma once

#include "host/backends/chunk.h"
#include "host/opencl/pinned_memory.h"
#include "host/opencl/programs.h"

namespace clhsm::host::cl {

// How the kernels are built and launched on a device.
struct Shape {
    FieldForm form = FieldForm::i32;
    std::size_t lanes = 1;
    std::size_t group = 1;            // work-items in a work-group
    std::size_t shared_inversion = 1; // groups of lanes that share one
};

// A queue with its own buffers, for one chunk at a time. While one station copies, another computes.
class Station {
public:
    using PinnedTest = std::function<bool(ByteView)>;

    Station(cl_context context, cl_device_id device, Programs& programs, std::size_t items);

    void begin(const Batch& batch);
    // Starts on the batch's next chunk and returns without waiting. False if there is none. Input that `is_pinned`
    // goes to the device straight from the caller's memory.
    bool submit(Ranges& ranges, const Shape& shape, const PinnedTest& is_pinned);
    // Waits for the submitted chunk and settles its items.
    void collect();
    // Starts to wipe whatever was secret.
    void wipe();
    // Waits until the device has let go of the caller's memory. It returns any error since `wipe` and never throws,
    // as it also runs after a failure.
    cl_int end();

    // Runs a kernel that needs only scratch on a full chunk, and waits for it.
    void run_probe(const Kernel& kernel, const Shape& shape);

private:
    void launch(const Stage& stage, const Shape& shape, cl_mem table, cl_uint count, cl_uint columns);
    void write(const Buffer& buffer, std::size_t offset, ByteView bytes);
    void read(const Buffer& buffer, ByteSpan bytes);
    cl_int clear(const Buffer& buffer, std::size_t size);

    cl_device_id device_;
    Programs& programs_;
    std::size_t items_;
    ChunkLayout layout_; // of the batch under way
    Queue queue_;
    PinnedMemory staging_;
    Buffer key_, places_, input_, verdicts_, output_, scratch_;
    std::map<std::pair<const Kernel*, FieldForm>, KernelObject> kernels_;

    const Pipeline* pipeline_ = nullptr;
    std::optional<Chunk> chunk_;
    cl_int wipe_result_ = CL_SUCCESS;
};

} // namespace clhsm::host::cl
