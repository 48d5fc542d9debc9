#pragma once

#include "host/backends/native_backend.h"
#include "host/scheduling/occupancy.h"
#include "host/scheduling/speed_record.h"

namespace clhsm::host {

// The host's two back ends, as far as the settings allow them. Any number of threads may call it at once.
class HostBackends {
public:
    struct Member {
        std::shared_ptr<HostBackend> backend;
        std::unique_ptr<SpeedRecord> record;
        bool is_allowed = false;
    };

    HostBackends(const Settings& settings, ThreadPool& pool);
    HostBackends(const HostBackends&) = delete;
    HostBackends& operator=(const HostBackends&) = delete;
    ~HostBackends();

    Member& openssl() { return members_[0]; }
    const Member& openssl() const { return members_[0]; }
    Member& native() { return members_[1]; }
    const std::shared_ptr<Occupancy>& occupancy() const { return occupancy_; }

    // Those that may run the pipeline. The first call tests and times them, which takes a millisecond or two.
    // Throws DeviceError if the only one allowed is unfit.
    const std::vector<Member*>& fit_for(const Pipeline& pipeline);
    // For one item, or a few quick ones, if OpenSSL is allowed. It is OpenSSL until the process has made enough such
    // calls to be worth a call of fit_for, and from then on whichever that has found quicker.
    HostBackend& for_lone_call(const Operation& operation);

private:
    struct Entry {
        std::vector<Member*> fit;
        std::atomic<bool> is_tested{false};
        std::atomic<bool> has_quicker_kernels{false}; // for a lone item
        std::atomic<std::size_t> lone_calls{0};       // until it is tested
    };

    Entry& entry_for(const Pipeline& pipeline);

    std::function<void(std::string_view)> log_;
    std::array<Member, 2> members_;
    std::shared_ptr<Occupancy> occupancy_ = std::make_shared<Occupancy>();
    std::mutex testing_;
    ReadMostlyMutex mutex_;
    std::map<const Pipeline*, Entry> entries_;
};

} // namespace clhsm::host
