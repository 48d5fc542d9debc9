#pragma once

#include "host/backends/opencl_backend.h"
#include "host/scheduling/occupancy.h"
#include "host/scheduling/speed_record.h"

namespace clhsm::host {

// Looks after one OpenCL device: warms it up for each operation in the background, sets it aside when it misbehaves,
// and later starts it afresh. Any number of threads may call it at once.
class DeviceSupervisor : public std::enable_shared_from_this<DeviceSupervisor> {
public:
    DeviceSupervisor(cl::Device device, const Settings& settings, std::shared_ptr<Occupancy> occupancy);

    const cl::Device& device() const { return device_; }
    Occupancy& occupancy() { return *occupancy_; }
    SpeedRecord& record() { return record_; }

    // Null unless it has been built, tested and timed for the pipeline.
    std::shared_ptr<OpenClBackend> ready_for(const Pipeline& pipeline);
    // Starts on that, unless it is done or the device is set aside. True while it is under way.
    bool warm_up(const Pipeline& pipeline);
    void wait_until_settled(const Pipeline& pipeline);
    // Why it was last set aside for the pipeline.
    std::string fault(const Pipeline& pipeline);
    bool is_set_aside();

    // Null while it is set aside.
    std::shared_ptr<OpenClBackend> backend();

    // For all operations. Of several reports on one back end, the first counts.
    void set_aside(OpenClBackend& failed, const std::string& reason);
    // Ends its work for good, without waiting.
    void close();

private:
    enum class Phase { cold, warming, ready };

    // When to try again. The wait doubles with each failure, until the device has gone long without one.
    struct Penalty {
        Clock::time_point until{};
        Seconds wait{};
        std::string reason{};

        void impose(const std::string& why, Seconds first_wait);
    };

    struct PipelineState {
        Phase phase = Phase::cold;
        Penalty penalty{};
    };

    std::shared_ptr<OpenClBackend> connect();
    void test_and_time(const std::shared_ptr<OpenClBackend>& backend, const Pipeline& pipeline) noexcept;
    void settle(OpenClBackend& backend, const Pipeline& pipeline, const std::string& fault);
    void report(const std::string& what, const Penalty& penalty) const;

    cl::Device device_;
    Settings settings_;
    std::shared_ptr<Occupancy> occupancy_;
    SpeedRecord record_;

    std::mutex mutex_;
    std::condition_variable settled_;
    std::shared_ptr<OpenClBackend> backend_;
    std::weak_ptr<void> token_;
    std::vector<std::weak_ptr<void>> hung_; // back ends whose threads the driver still holds
    std::map<const Pipeline*, PipelineState> states_;
    Penalty penalty_;
};

} // namespace clhsm::host
