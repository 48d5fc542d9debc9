// The compute library's entry point: it owns the back ends and gives each batch to one of them.
#pragma once

#include "host/backends/backend.h"
#include "host/settings.h"

#include <mutex>

namespace clhsm::host {

class NativeBackend;
class OpenClBackend;
class ThreadPool;

// Any number of threads may call an Engine at once.
class Engine {
public:
    // Throws DeviceError if the settings force a device that is absent. With `auto`, OpenCL is not touched until a
    // batch is large enough for a GPU.
    explicit Engine(Settings settings);
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;
    ~Engine();

    // Settles every item, or throws.
    void run(const Batch& batch);

    // A batch of one. It shortens `output` to the result.
    Status run_one(const Operation& operation, const InputColumns& inputs, ByteSpan& output);

    // The back end that a batch of this operation and size would get now.
    Backend& choose(const Operation& operation, std::size_t count);

    // All back ends, in the order that gives them their index.
    std::vector<Backend*> backends();

    // Memory for columns: pinned where a device would get large batches, else ordinary. It is wiped on release,
    // which must come before the engine's end.
    std::shared_ptr<std::uint8_t> allocate(std::size_t size);

private:
    const std::vector<std::unique_ptr<OpenClBackend>>& opencl_backends();
    std::vector<OpenClBackend*> ranked(std::string_view kind);
    std::vector<OpenClBackend*> gpus();
    Backend& find_forced();
    bool is_fit(Backend& backend, const Pipeline& pipeline);

    Settings settings_;
    std::unique_ptr<ThreadPool> pool_;
    std::unique_ptr<Backend> openssl_;
    std::unique_ptr<NativeBackend> native_;
    std::once_flag enumerated_;
    std::vector<std::unique_ptr<OpenClBackend>> opencl_;
    Backend* forced_ = nullptr;

    std::mutex mutex_;
    std::optional<std::vector<OpenClBackend*>> gpus_; // those that `auto` may use, fastest first
};

} // namespace clhsm::host
