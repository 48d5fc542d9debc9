#pragma once

#include "emulator/appliance.h"
#include "network/server/group/log_exchange.h"
#include "network/server/idle_watch.h"

namespace clhsm::server {

// Writes this server's counts of key uses to the store, with the other members', and reads what the metrics show of it.
class UseRecorder {
public:
    UseRecorder(emulator::Appliance& appliance, LogExchange& exchange, Periodic::Pause period, const IdleWatch& idle);

    // Ends the long pause of an idle server.
    void wake() { thread_->wake(); }
    // Any number of threads may call it at once.
    void report(Gauges& gauges);

private:
    void step();
    void save(const std::map<CK_SLOT_ID, emulator::PartitionRecord>& records);
    void read();

    emulator::Appliance& appliance_;
    LogExchange& exchange_;
    std::optional<std::uint64_t> stamp_; // of the store, when it was last read
    std::string last_fault_;

    std::mutex mutex_;
    std::shared_ptr<const std::vector<PartitionFacts>> facts_ = std::make_shared<std::vector<PartitionFacts>>();
    std::atomic<bool> is_writable_{true};
    std::optional<Periodic> thread_;
};

} // namespace clhsm::server
