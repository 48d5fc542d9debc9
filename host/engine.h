// The compute library's entry point.
#pragma once

#include "host/core/async_batch.h"
#include "host/core/operation.h"
#include "host/core/settings.h"

namespace clhsm::host {

// Any number of threads may call an Engine at once.
class Engine {
public:
    // Throws DeviceError if the settings force a device that is absent. With `auto`, OpenCL is not touched until
    // there is enough work for a GPU, and no batch waits for it then.
    explicit Engine(Settings settings);
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;
    // Waits for requests, and for a kernel that is being built.
    ~Engine();

    // Settles every item, or throws.
    void run(const Batch& batch);

    // A batch of one. It shortens `output` to the result.
    Status run_one(const Operation& operation, const InputColumns& inputs, ByteSpan& output);

    // For a thread that has several callers' small batches. Those that can go as one do. It reorders them.
    void run_together(std::span<const Batch*> batches);

    // Returns at once, unless there may be no threads. If it throws, as it does Overloaded, `done` is not called.
    void submit(AsyncBatch request);

    // Waits until every device that could help with the operation is ready, or has been set aside.
    void warm_up(const Operation& operation);

    // The back ends that a batch of this operation and size would get now, the largest share first.
    std::string describe(const Operation& operation, std::size_t count, bool saves_cpu = false);

    EngineStatus status();

    // Memory for columns: pinned where a device would get large batches, else ordinary. It is wiped on release,
    // which must come before the engine's end.
    std::shared_ptr<std::uint8_t> allocate(std::size_t size);

private:
    struct Parts;

    bool run_in_queue(const Batch& batch);

    std::unique_ptr<Parts> parts_;
};

} // namespace clhsm::host
