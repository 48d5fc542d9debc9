#pragma once

#include "host/backends/backend.h"
#include "host/opencl/crew.h"
#include "host/settings.h"

namespace clhsm::host {

// Runs the kernels on one OpenCL device. Nothing is set up on the device until it is first needed.
class OpenClBackend final : public Backend {
public:
    OpenClBackend(cl::Device device, const Settings& settings, ThreadPool& pool);

    std::string_view kind() const override { return device_.is_cpu ? "cpu" : "gpu"; }
    std::string name() const override { return device_.name; }
    std::string configuration() override;

    // Items of a fixed amount of field arithmetic in a second, in the form that the device uses.
    double speed();

    // Memory that inputs can be sent from without a copy. It must be released before the back end is.
    std::shared_ptr<std::uint8_t> allocate_pinned(std::size_t size);

    const cl::Shape& shape();
    std::size_t chunk_items() const { return chunk_items_; }
    std::size_t items_under_way() const { return chunk_items_ * queues_ * threads_; }

private:
    class Lease;

    void execute(const Batch& batch) override;
    void open();
    double measure(const cl::Shape& shape);
    bool is_pinned(ByteView bytes);

    cl::Device device_;
    Tuning tuning_;
    std::filesystem::path cache_;
    ThreadPool& pool_;
    std::size_t chunk_items_;
    std::size_t threads_;
    std::size_t queues_;

    std::mutex opening_;
    cl::Context context_;
    cl::Queue mapping_queue_; // for callers' pinned memory
    std::optional<cl::Programs> programs_;
    std::optional<cl::Shape> shape_;

    std::mutex mutex_;
    std::condition_variable returned_;
    std::vector<std::unique_ptr<cl::Crew>> idle_;
    std::size_t leased_ = 0;
    std::map<std::uintptr_t, std::size_t> pinned_;
};

} // namespace clhsm::host
