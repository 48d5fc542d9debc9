#include "host/opencl/resident_packets.h"

#include "host/error.h"

namespace clhsm::host::cl {
namespace {

// A queue has so many bytes for each item that it can hold.
std::size_t items_for(const Batch& batch) {
    constexpr std::size_t most_bytes = std::size_t{1} << 28;
    constexpr std::size_t most_padding = 64;
    const std::size_t bytes = batch.inputs[0].slots.buffer.size();
    if (bytes > most_bytes || batch.count > most_bytes / most_padding)
        throw DeviceError("at most 256 MiB of packets can stay on a device");
    return std::max(batch.count,
                    divide_up(bytes + (batch.count + 1) * most_padding, PacketChunk::Capacity::bytes_per_item));
}

} // namespace

ResidentPackets::ResidentPackets(const Device& device, const Settings& settings, const Batch& batch)
    : shape_{FieldForm::i32, settings.tuning.lanes != 0 ? settings.tuning.lanes : device.usual_lanes(),
             settings.tuning.group != 0 ? settings.tuning.group : device.usual_group()},
      context_(create_context(device.id)),
      programs_(device, context_.get(), BinaryCache(settings.cache)),
      supply_(batch.count),
      job_(batch, supply_, std::make_shared<DeviceHealth>(false), {settings.limits.build_timeout()}),
      queue_(context_.get(), programs_, keys_, items_for(batch)) {
    if (!queue_.submit(job_,
                       {*batch.operation->pipeline(), shape_, batch.count, [](ByteView /*bytes*/) { return nullptr; }}))
        throw DeviceError("the batch has no packet to compute");
    queue_.collect(job_);
}

ResidentPackets::~ResidentPackets() {
    queue_.wipe();
    queue_.end();
}

Seconds ResidentPackets::run() {
    const Seconds taken = queue_.repeat(shape_);
    queue_.collect(job_);
    return taken;
}

} // namespace clhsm::host::cl
