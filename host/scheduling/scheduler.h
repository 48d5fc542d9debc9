#pragma once

#include "host/scheduling/device_list.h"
#include "host/scheduling/round.h"

namespace clhsm::host {

// Gives each batch to the back ends that will finish it soonest. Any number of threads may call it at once.
class Scheduler {
public:
    // Throws DeviceError if the settings force a device that is absent.
    Scheduler(const Settings& settings, ThreadPool& pool);

    // Settles every item, or throws.
    void run(const Batch& batch);
    // The same for a thread that has gathered calls while every other core has work too. Sharing them out would only
    // cost time, unless they are so many that a device might be sooner done.
    void run_while_crowded(const Batch& batch);

    // Waits until every device that could help is ready for the pipeline, or has been set aside.
    void warm_up(const Pipeline& pipeline);
    // The back ends that such a batch would get now, as "gpu: NVIDIA H100 + native: host kernels (AVX2)".
    std::string describe(const Operation& operation, std::size_t count, bool saves_cpu);

    // How many items to put in one batch that others are waiting behind.
    std::size_t gathering_limit(const Pipeline& pipeline);
    const DeviceList::Supervisors& supervisors() const { return devices_.supervisors(); }
    bool has_devices() const { return !supervisors().empty(); }

    // Null if no device would get large batches.
    std::shared_ptr<OpenClBackend> device_for_buffers();

private:
    bool ran_on_this_thread(const Batch& batch, std::size_t work, Seconds longest);
    HostBackend* thriftiest(const Operation& operation, std::size_t count, Seconds longest);
    bool is_lone(const Operation& operation, std::size_t count) const;
    BackendChoices choices_for(const Pipeline& pipeline, double weight = 1);
    BackendChoices choices_or_throw(const Pipeline& pipeline, double weight);
    bool is_wanted(DeviceSupervisor& supervisor, const Pipeline& pipeline);
    bool call_devices(const Pipeline& pipeline, Seconds needed, bool counts);
    std::vector<Part> plan(const BackendChoices& choices, const Pipeline& pipeline, std::size_t count,
                           bool is_warming) const;

    EngineLimits limits_;
    std::size_t threads_;
    HostBackends host_;
    DeviceList devices_;
    std::mutex mutex_;
    std::map<const Pipeline*, Seconds> demand_;
};

} // namespace clhsm::host
