#include "host/opencl/chunk_queue.h"

#include "host/error.h"
#include "opencl/base/contract.h"

namespace clhsm::host::cl {
namespace {

// Copying this many bytes for nothing takes a bus less time than one more command takes a driver.
constexpr std::size_t widest_gap = 200000;
// Signing leaves an item of a full chunk pending after this many less than once in a hundred times.
constexpr std::size_t usual_rounds = 8;
// A device is idle while a batch's first chunks are packed. So in a batch of many chunks, those are halved.
constexpr std::size_t long_batch_chunks = 16;

// A small batch gets a tight layout, unless its items look as if they need more room than that has.
std::size_t layout_items(const Batch& batch, std::size_t wanted, std::size_t most) {
    constexpr std::size_t short_item = 160;
    if (batch.operation->pipeline()->is_bulky()) return std::min(wanted, most);
    const std::size_t middle = batch.count / 2;
    std::size_t size = 0;
    for (const InputColumn& input : std::span(batch.inputs).first(batch.operation->columns().size())) {
        ByteView bytes;
        input.slots.find(middle, input.lengths != nullptr ? input.lengths + middle : nullptr, bytes);
        size += bytes.size();
    }
    return size <= short_item ? std::min(wanted, most) : most;
}

} // namespace

ChunkQueue::ChunkQueue(cl_context context, Programs& programs, std::size_t items)
    : context_(context),
      programs_(programs),
      items_(items),
      queue_(create_queue(context, programs.device().id)),
      launcher_(queue_.get(), programs) {
    make_room({items, Pipeline()});
}

// Only a pipeline that is bulky, or has many columns, needs more than it starts with.
void ChunkQueue::make_room(const ChunkLayout& layout) {
    const std::size_t size = std::max(layout.scratch_size + layout.block_size, memory_ ? memory_->size() : 0);
    const std::size_t staged = std::max(layout.block_size, memory_ ? memory_->staging_size() : 0);
    if (memory_ && memory_->size() == size && memory_->staging_size() == staged) return;
    memory_ = std::make_unique<ChunkMemory>(context_, programs_.device(), queue_.get(), size, staged);
}

void ChunkQueue::run_probe(const Kernel& kernel, const Shape& shape) {
    launch({&kernel}, shape, nullptr, static_cast<cl_uint>(items_), 0);
    memory_->take_back();
    check(clFinish(queue_.get()), "run a kernel");
}

ChunkQueue::Transfer ChunkQueue::staged(const ChunkLayout::Part& part, std::size_t size) const {
    return {part.offset, {block() + part.offset, size}};
}

// Joins it to the last one if both are in the staging memory, and near each other.
void ChunkQueue::add(std::vector<Transfer>& transfers, const Transfer& next) const {
    if (next.bytes.empty()) return;
    const auto is_staged = [&](const Transfer& one) { return one.bytes.data() == block() + one.offset; };
    if (!transfers.empty() && is_staged(transfers.back()) && is_staged(next)) {
        Transfer& last = transfers.back();
        if (next.offset <= last.offset + last.bytes.size() + widest_gap) {
            last.bytes = {last.bytes.data(), next.bytes.data() + next.bytes.size()};
            return;
        }
    }
    transfers.push_back(next);
}

bool ChunkQueue::pack(Job& job, const Route& route, std::vector<Transfer>& inputs, bool& is_last) {
    const Job::Access access = job.access();
    std::size_t items = route.chunk_items;
    if (!chunk_) {
        if (access.supply.expected() >= long_batch_chunks * items && !route.pipeline.is_bulky())
            items = divide_up(items, 2);
        layout_ = {layout_items(access.batch, route.chunk_items + 1, ChunkLayout::items_for(route.pipeline, items_)),
                   route.pipeline};
        chunk_.emplace(access.batch, layout_, block(), destinations_);
    }
    Chunk& chunk = *chunk_;
    if (!chunk.fill(access.supply, items)) return false;

    std::array<Chunk::Piece, max_columns> pieces{};
    for (std::size_t column = 0; column < chunk.columns(); column++) {
        Chunk::Piece& piece = pieces.at(column) = chunk.input_in_place(column);
        sources_.at(column) = piece.bytes.empty() ? nullptr : route.pinned(piece.bytes);
        if (!sources_[column]) piece = chunk.stage(column);
    }
    check_.emplace(*access.batch.operation, chunk);

    add(inputs, staged(layout_.verdicts, layout_.verdicts.size));
    add(inputs, staged(layout_.key, layout_.key.size));
    add(inputs, staged(layout_.places, chunk.places_size()));
    for (const Chunk::Piece& piece : pieces) add(inputs, {layout_.input.offset + piece.offset, piece.bytes});
    is_last = chunk.is_drained() && !access.supply.has_more();
    return true;
}

bool ChunkQueue::submit(Job& job, const Route& route) {
    std::vector<Transfer> transfers;
    bool is_last = false;
    sources_ = {};
    route_ = &route;
    if (!chunk_) make_room({ChunkLayout::items_for(route.pipeline, items_), route.pipeline});
    if (!pack(job, route, transfers, is_last)) return false;

    const Chunk& chunk = chunk_.value();
    is_busy_ = true;
    holds_secret_ = chunk.has_secret();
    for (const auto& [offset, bytes] : transfers) memory_->send(on_device(offset), bytes);

    cl_mem table = programs_.table(route.pipeline);
    for (const Stage& stage : route.pipeline.stages) {
        if (!stage.repeats) launch(stage, route.shape, table, chunk.count(), chunk.columns());
    }
    launch_rounds(usual_rounds);
    start_reading();
    // This saves a small batch a second wait.
    if (is_last && !route.pipeline.stages.back().repeats && !memory_->is_shared()) wipe();
    check(clFlush(queue_.get()), "start a chunk");

    const Job::Access access = job.access();
    check_.value().prepare();
    return true;
}

// A round with nothing left to do ends at once.
void ChunkQueue::launch_rounds(std::size_t rounds) {
    const Chunk& chunk = chunk_.value();
    for (std::size_t round = 0; round < rounds; round++) {
        for (const Stage& stage : route_->pipeline.stages) {
            if (stage.repeats)
                launch(stage, route_->shape, programs_.table(route_->pipeline), chunk.count(), chunk.columns());
        }
    }
}

void ChunkQueue::start_reading() {
    std::vector<Transfer> transfers;
    add(transfers, staged(layout_.output, chunk_.value().output_size()));
    add(transfers, staged(layout_.verdicts, chunk_.value().count() * sizeof(std::uint32_t)));
    for (const auto& [offset, bytes] : transfers) memory_->fetch(on_device(offset), {block() + offset, bytes.size()});
    memory_->take_back();
}

void ChunkQueue::collect(Job& job) {
    check(clFinish(queue_.get()), "run a chunk");
    for (std::size_t rounds = usual_rounds; route_->pipeline.stages.back().repeats && chunk_.value().has_pending();
         rounds += 2) {
        if (rounds >= most_rounds) throw DeviceError("it does not finish an item");
        launch_rounds(2);
        start_reading();
        check(clFinish(queue_.get()), "run a chunk");
    }
    is_busy_ = false;
    const Job::Access access = job.access();
    check_.value().verify();
    job.note_delivery();
    chunk_.value().deliver();
}

void ChunkQueue::wipe() {
    if (!chunk_ || !std::exchange(holds_secret_, false)) return;
    is_busy_ = true;
    const std::size_t size = on_device(layout_.input.offset + chunk_->peak_secret_input_size());
    wipe_result_ = std::min(wipe_result_, memory_->clear(0, size)); // errors are negative
}

cl_int ChunkQueue::end() {
    const cl_int finished = std::exchange(is_busy_, false) ? clFinish(queue_.get()) : CL_SUCCESS;
    check_.reset();
    chunk_.reset();
    sources_ = {};
    return std::min(std::exchange(wipe_result_, CL_SUCCESS), finished);
}

void ChunkQueue::launch(const Stage& stage, const Shape& shape, cl_mem table, cl_uint count, cl_uint columns) {
    const std::size_t lanes = stage.repeats ? round_up(count, CLHSM_ROW_ALIGNMENT) : count;
    const std::size_t workers =
        divide_up(divide_up(lanes, shape.lanes), stage.shares_inversion ? shape.shared_inversion : 1);
    const auto at = [&](const ChunkLayout::Part& part) { return static_cast<cl_uint>(on_device(part.offset)); };
    launcher_.launch(*stage.kernel, shape, workers, memory_->for_kernels(), table, at(layout_.places),
                     at(layout_.input), at(layout_.verdicts), at(layout_.output), at(layout_.key), count, columns,
                     static_cast<cl_uint>(workers), stage.variant);
}

} // namespace clhsm::host::cl
