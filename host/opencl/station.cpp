#include "host/opencl/station.h"

#include "opencl/base/contract.h"

namespace clhsm::host::cl {
namespace {

Buffer device_buffer(cl_context context, std::size_t size) {
    return create<Buffer>("allocate device memory", clCreateBuffer, context, cl_mem_flags{CL_MEM_READ_WRITE}, size,
                          nullptr);
}

template <class... Arguments>
void set_arguments(cl_kernel kernel, const Arguments&... arguments) {
    cl_uint index = 0;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): OpenCL takes the size of a handle
    (check(clSetKernelArg(kernel, index++, sizeof(Arguments), &arguments), "set a kernel's argument"), ...);
}

} // namespace

Station::Station(cl_context context, cl_device_id device, Programs& programs, std::size_t items)
    : device_(device),
      programs_(programs),
      items_(items),
      queue_(create_queue(context, device)),
      staging_(context, queue_.get(), ChunkLayout::block_size(items)),
      key_(device_buffer(context, CLHSM_KEY_WORDS * sizeof(std::uint32_t))),
      places_(device_buffer(context, items * (max_inputs + 1) * 2 * sizeof(std::uint32_t))),
      input_(device_buffer(context, ChunkLayout::block_size(items))),
      verdicts_(device_buffer(context, items * sizeof(std::uint32_t))),
      output_(device_buffer(context, ChunkLayout::block_size(items))),
      scratch_(device_buffer(context, ChunkLayout::scratch_size(items))) {}

void Station::run_probe(const Kernel& kernel, const Shape& shape) {
    launch({&kernel}, shape, nullptr, static_cast<cl_uint>(items_), 0);
    check(clFinish(queue_.get()), "run a kernel");
}

bool Station::pack(Job& job, const Route& route, std::array<Chunk::Piece, max_inputs>& inputs, bool& is_last) {
    const Job::Access access = job.access();
    if (!chunk_) {
        layout_ = ChunkLayout(items_, *access.batch.operation);
        chunk_.emplace(access.batch, layout_, staging_.bytes().data());
    }
    Chunk& chunk = *chunk_;
    if (!chunk.fill(access.supply, route.chunk_items)) return false;
    for (std::size_t column = 0; column < chunk.columns(); column++) {
        inputs.at(column) = chunk.input_in_place(column);
        sources_.at(column) = inputs[column].bytes.empty() ? nullptr : route.pinned(inputs[column].bytes);
        if (!sources_[column]) inputs[column] = chunk.stage(column);
    }
    check_.emplace(*access.batch.operation, chunk);
    is_last = chunk.is_drained() && !access.supply.has_more();
    return true;
}

bool Station::submit(Job& job, const Route& route) {
    std::array<Chunk::Piece, max_inputs> inputs{};
    bool is_last = false;
    sources_ = {};
    if (!pack(job, route, inputs, is_last)) return false;

    const Chunk& chunk = chunk_.value();
    const std::size_t verdicts_size = chunk.count() * sizeof(std::uint32_t);
    is_busy_ = true;
    if (chunk.has_secret() && !std::exchange(holds_secret_, true))
        write(key_, 0, {chunk.part(layout_.key), layout_.key.size});
    write(places_, 0, {chunk.part(layout_.places), chunk.places_size()});
    for (const Chunk::Piece& piece : inputs) write(input_, piece.offset, piece.bytes);
    // A kernel that silently fails to run must not leave the previous chunk's verdicts standing.
    check(clear(verdicts_, verdicts_size), "clear verdicts");

    cl_mem table = programs_.table(route.pipeline);
    for (const Stage& stage : route.pipeline.stages) launch(stage, route.shape, table, chunk.count(), chunk.columns());

    read(verdicts_, {chunk.part(layout_.verdicts), verdicts_size});
    read(output_, {chunk.part(layout_.output), chunk.output_size()});
    if (is_last) wipe(); // which saves a small batch a second wait
    check(clFlush(queue_.get()), "start a chunk");

    const Job::Access access = job.access();
    check_.value().prepare();
    return true;
}

void Station::collect(Job& job) {
    check(clFinish(queue_.get()), "run a chunk");
    is_busy_ = false;
    const Job::Access access = job.access();
    check_.value().verify();
    job.note_delivery();
    chunk_.value().deliver();
}

void Station::wipe() {
    if (!chunk_ || !std::exchange(holds_secret_, false)) return;
    is_busy_ = true;
    // Errors are negative.
    wipe_result_ = std::min({wipe_result_, clear(key_, layout_.key.size),
                             clear(scratch_, ChunkLayout::scratch_size(chunk_->peak_count())),
                             clear(output_, chunk_->peak_output_size()),
                             clear(input_, chunk_->peak_secret_input_size()), clFlush(queue_.get())});
}

cl_int Station::end() {
    const cl_int finished = std::exchange(is_busy_, false) ? clFinish(queue_.get()) : CL_SUCCESS;
    check_.reset();
    chunk_.reset();
    sources_ = {};
    return std::min(std::exchange(wipe_result_, CL_SUCCESS), finished);
}

void Station::launch(const Stage& stage, const Shape& shape, cl_mem table, cl_uint count, cl_uint columns) {
    auto& [kernel, largest_group] = kernels_[{stage.kernel, shape.form}];
    if (!kernel) {
        cl_program program = programs_.program(*stage.kernel, shape.form, shape.lanes);
        kernel = create<KernelObject>("create a kernel", clCreateKernel, program, stage.kernel->name);
        check(clGetKernelWorkGroupInfo(kernel.get(), device_, CL_KERNEL_WORK_GROUP_SIZE, sizeof largest_group,
                                       &largest_group, nullptr),
              "ask for a work-group size");
    }
    const std::size_t group = std::clamp<std::size_t>(largest_group, 1, shape.group);

    const std::size_t workers =
        divide_up(divide_up(count, shape.lanes), stage.shares_inversion ? shape.shared_inversion : 1);
    const std::size_t work_items = divide_up(workers, group) * group;
    set_arguments(kernel.get(), places_.get(), input_.get(), verdicts_.get(), output_.get(), scratch_.get(), key_.get(),
                  table, count, columns, static_cast<cl_uint>(workers));
    check(clEnqueueNDRangeKernel(queue_.get(), kernel.get(), 1, nullptr, &work_items, &group, 0, nullptr, nullptr),
          "launch a kernel");
}

void Station::write(const Buffer& buffer, std::size_t offset, ByteView bytes) {
    if (bytes.empty()) return;
    check(clEnqueueWriteBuffer(queue_.get(), buffer.get(), CL_FALSE, offset, bytes.size(), bytes.data(), 0, nullptr,
                               nullptr),
          "copy to the device");
}

void Station::read(const Buffer& buffer, ByteSpan bytes) {
    if (bytes.empty()) return;
    check(clEnqueueReadBuffer(queue_.get(), buffer.get(), CL_FALSE, 0, bytes.size(), bytes.data(), 0, nullptr, nullptr),
          "copy from the device");
}

// Every buffer's size is a multiple of four.
cl_int Station::clear(const Buffer& buffer, std::size_t size) {
    const cl_uint zero = 0;
    if (size == 0) return CL_SUCCESS;
    return clEnqueueFillBuffer(queue_.get(), buffer.get(), &zero, sizeof zero, 0,
                               divide_up(size, sizeof zero) * sizeof zero, 0, nullptr, nullptr);
}

} // namespace clhsm::host::cl
