#pragma once

#include "host/backends/backend.h"
#include "host/core/settings.h"
#include "host/opencl/runners.h"
#include "host/threads/thread_pool.h"

namespace clhsm::host {

// Runs the kernels on one OpenCL device. Nothing is set up on the device until it is first needed, and no caller's
// thread ever enters the driver.
class OpenClBackend final : public Backend, public std::enable_shared_from_this<OpenClBackend> {
public:
    // It is taken down in the background. `token` is released when that is done.
    static std::shared_ptr<OpenClBackend> create(cl::Device device, const Settings& settings,
                                                 std::shared_ptr<void> token = {});

    std::string_view kind() const override { return device_.kind(); }
    std::string name() const override { return device_.name; }
    std::string configuration() override;
    bool spreads_lone_items(const Pipeline& pipeline) const override;
    void run_untested(const Batch& batch) override;

    // A guess, good for its shape, that measurements then correct.
    static Seconds estimate(const cl::Device& device, const Pipeline& pipeline, std::size_t count);

    // Starts on the supply and returns. The caller has seen to the self-test.
    cl::JobHandle start(const Batch& batch, Supply& supply, cl::Job::Timing timing);

    // Memory that inputs can be sent from without a copy. It is wiped on release.
    std::shared_ptr<std::uint8_t> allocate_pinned(std::size_t size);

    cl::DeviceHealth& health() { return *health_; }
    cl::Shape shape();
    std::size_t chunk_items() const { return chunk_items_; }
    std::size_t workers_for(const Pipeline& pipeline) const;
    std::size_t items_under_way(const Pipeline& pipeline) const;

private:
    OpenClBackend(cl::Device device, const Settings& settings, std::shared_ptr<void> token);

    std::size_t queues_for(const Pipeline& pipeline) const;
    std::size_t most_spread_items(const Pipeline& pipeline) const;
    void watch_keys(KeyRing& ring);
    void call_driver(Seconds patience, std::function<void()> work);

    // These call the driver. `taken` counts the job's items for as long as any worker holds it.
    void feed(cl::Job& job, const Pipeline& pipeline, std::size_t chunk_items, bool spreads,
              std::shared_ptr<void> taken);
    cl_context context();
    const cl::Shape& open();
    double measure(const cl::Shape& shape);

    std::shared_ptr<cl::PinnedMemory> pinned_holding(ByteView bytes);

    std::shared_ptr<void> token_;
    cl::Device device_;
    Tuning tuning_;
    EngineLimits limits_;
    std::filesystem::path cache_;
    std::size_t chunk_items_;
    std::shared_ptr<cl::DeviceHealth> health_;
    std::atomic<std::size_t> items_taken_{0}; // by the jobs that are under way

    std::mutex connecting_;
    cl::Context context_;
    cl::Queue mapping_queue_; // for callers' pinned memory
    std::unique_ptr<cl::Programs> programs_;
    std::mutex opening_;
    std::optional<cl::Shape> shape_;

    std::mutex mutex_;
    std::map<std::uintptr_t, std::shared_ptr<cl::PinnedMemory>> pinned_;
    cl::DeviceKeys keys_;
    cl::ColumnRunner column_runner_;
    cl::PacketRunner packet_runner_;
    ByFormat<cl::Runner*> runners_{&column_runner_, &packet_runner_};
    ThreadPool workers_; // last, so that they have stopped before anything else goes
};

} // namespace clhsm::host
