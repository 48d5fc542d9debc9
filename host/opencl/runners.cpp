#include "host/opencl/runners.h"

namespace clhsm::host::cl {

std::size_t ColumnRunner::capacity(const Pipeline& pipeline) const {
    return ChunkLayout::items_for(pipeline, chunk_items_);
}

Runner::Range ColumnRunner::prepare(const Batch& batch) {
    // Packing fewer small items than this takes less time than the calls that one more chunk needs.
    constexpr std::size_t least_small_items = 4096;
    const Pipeline& pipeline = *batch.operation->pipeline();
    const std::size_t most = std::max<std::size_t>(capacity(pipeline) - 1, 1); // one place is the spot check's
    return {pipeline.is_bulky() ? divide_up(most, 8) : std::min(least_small_items, chunk_items_), most};
}

// With room for each one's MAC and padding.
std::size_t PacketRunner::packets_in_chunk(std::size_t packet_size) const {
    return std::min(chunk_items_, PacketChunk::Capacity(chunk_items_).bytes / (packet_size + 64));
}

std::size_t PacketRunner::capacity(const Pipeline& pipeline) const {
    return packets_in_chunk(pipeline.columns.front().usual_size);
}

Runner::Range PacketRunner::prepare(const Batch& batch) {
    const auto& operation = dynamic_cast<const PacketOperation&>(*batch.operation);
    for (const Algorithm algorithm : {operation.cipher(), operation.integrity()}) {
        if (!is_null(algorithm)) watch_(*operation.ring_for(algorithm));
    }
    const std::size_t most = packets_in_chunk(usual_packet_size(batch));
    return {divide_up(most, 8), most};
}

} // namespace clhsm::host::cl
