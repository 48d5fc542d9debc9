#pragma once

#include "host/opencl/chunk_memory.h"
#include "host/opencl/job.h"
#include "host/opencl/launcher.h"
#include "host/opencl/spot_check.h"

#include <functional>

namespace clhsm::host::cl {

// What a queue needs to know of the batch that it runs.
struct Route {
    const Pipeline& pipeline;
    Shape shape;
    std::size_t chunk_items;
    // The pinned memory that holds these bytes, if any. They then go to the device without a copy.
    std::function<std::shared_ptr<PinnedMemory>(ByteView)> pinned;
};

// A queue with its own buffers, for one chunk at a time. While one queue copies, another computes.
class ChunkQueue {
public:
    ChunkQueue(cl_context context, Programs& programs, std::size_t items);

    // Starts on the job's next chunk and returns without waiting. False if there is none.
    bool submit(Job& job, const Route& route);
    // Waits for the submitted chunk, checks it, and settles its items.
    void collect(Job& job);
    // Starts to wipe whatever was secret.
    void wipe();
    // Waits until the device has let go of the host's memory. It returns any error since `wipe` and never throws,
    // as it also runs after a failure.
    cl_int end();

    // Runs a kernel that needs only scratch on a full chunk, and waits for it.
    void run_probe(const Kernel& kernel, const Shape& shape);

private:
    // Bytes of the host's, and their place in the block.
    struct Transfer {
        std::size_t offset = 0;
        ByteView bytes{};
    };

    void make_room(const ChunkLayout& layout);
    bool pack(Job& job, const Route& route, std::vector<Transfer>& inputs, bool& is_last);
    Transfer staged(const ChunkLayout::Part& part, std::size_t size) const;
    void add(std::vector<Transfer>& transfers, const Transfer& next) const;
    void launch_rounds(std::size_t rounds);
    void start_reading();
    void launch(const Stage& stage, const Shape& shape, cl_mem table, cl_uint count, cl_uint columns);
    std::size_t on_device(std::size_t offset) const { return layout_.scratch_size + offset; }
    std::uint8_t* block() const { return memory_->staging_for(on_device(0)); }

    cl_context context_;
    Programs& programs_;
    std::size_t items_;
    ChunkLayout layout_; // of the batch under way
    Queue queue_;
    Launcher launcher_;
    std::unique_ptr<ChunkMemory> memory_; // the scratch, and then the block

    const Route* route_ = nullptr;
    Chunk::Destinations destinations_;
    std::optional<Chunk> chunk_;
    std::optional<SpotCheck> check_;
    std::array<std::shared_ptr<PinnedMemory>, max_columns> sources_; // which a hung device may read much later
    bool holds_secret_ = false;
    bool is_busy_ = false;
    cl_int wipe_result_ = CL_SUCCESS;
};

} // namespace clhsm::host::cl
