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

    // Waits until every device that could help is ready for the pipeline, or has been set aside.
    void warm_up(const Pipeline& pipeline);
    // The back ends that such a batch would get now, as "gpu: NVIDIA H100 + native: host kernels (AVX2)".
    std::string describe(const Operation& operation, std::size_t count, bool saves_cpu);

    // How many items to put in one batch that others are waiting behind.
    std::size_t gathering_limit(const Pipeline& pipeline);
    const Roster::Keepers& keepers() const { return roster_.keepers(); }
    bool has_devices() const { return !keepers().empty(); }

    // Null if no device would get large batches.
    std::shared_ptr<OpenClBackend> device_for_buffers();

private:
    HostBackend* thriftiest(const Operation& operation, std::size_t count);
    bool is_for_openssl(const Operation& operation, std::size_t count) const;
    Lineup line_up(const Pipeline& pipeline, double weight = 1);
    Lineup line_up_or_throw(const Pipeline& pipeline, double weight);
    bool is_wanted(Keeper& keeper, const Pipeline& pipeline);
    bool call_devices(const Pipeline& pipeline, Seconds needed, bool counts);
    std::vector<Part> plan(const Lineup& lineup, const Pipeline& pipeline, std::size_t count, bool is_warming) const;

    Limits limits_;
    std::size_t threads_;
    HostTeam host_;
    Roster roster_;
    std::mutex mutex_;
    std::map<const Pipeline*, Seconds> demand_;
};

} // namespace clhsm::host
