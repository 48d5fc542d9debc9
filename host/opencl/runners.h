// How a device runs the operations of each chunk format. Any number of threads may call a runner at once.
#pragma once

#include "host/opencl/packet_queue.h"
#include "host/opencl/queue_pool.h"

namespace clhsm::host::cl {

class Runner {
public:
    // Numbers of items in a chunk.
    struct Range {
        std::size_t least; // that are worth one more chunk
        std::size_t most;
    };

    // How many of the pipeline's usual items a chunk holds.
    virtual std::size_t capacity(const Pipeline& pipeline) const = 0;
    // On the caller's thread, before the batch runs.
    virtual Range prepare(const Batch& batch) = 0;
    // On a worker. It keeps so many queues busy until the job has nothing left.
    virtual void run(Job& job, std::size_t queues, const Route& route) = 0;

protected:
    Runner() = default;
    ~Runner() = default;
};

class ColumnRunner final : public Runner {
public:
    ColumnRunner(std::size_t chunk_items, QueuePool<ChunkQueue>::Make make)
        : chunk_items_(chunk_items), queues_(std::move(make)) {}

    std::size_t capacity(const Pipeline& pipeline) const override;
    Range prepare(const Batch& batch) override;
    void run(Job& job, std::size_t queues, const Route& route) override { run_queues(job, queues_, queues, route); }

    QueuePool<ChunkQueue>& queues() { return queues_; }

private:
    std::size_t chunk_items_;
    QueuePool<ChunkQueue> queues_;
};

class PacketRunner final : public Runner {
public:
    // `watch` gets each ring whose keys the device is about to hold.
    PacketRunner(std::size_t chunk_items, QueuePool<PacketQueue>::Make make, std::function<void(KeyRing&)> watch)
        : chunk_items_(chunk_items), queues_(std::move(make)), watch_(std::move(watch)) {}

    std::size_t capacity(const Pipeline& pipeline) const override;
    Range prepare(const Batch& batch) override;
    void run(Job& job, std::size_t queues, const Route& route) override { run_queues(job, queues_, queues, route); }

private:
    std::size_t packets_in_chunk(std::size_t packet_size) const;

    std::size_t chunk_items_;
    QueuePool<PacketQueue> queues_;
    std::function<void(KeyRing&)> watch_;
};

} // namespace clhsm::host::cl
