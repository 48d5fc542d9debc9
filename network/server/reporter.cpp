#include "network/server/reporter.h"

namespace clhsm::server {

std::vector<admin::ClientInfo> Reporter::certificates() {
    const std::set<std::string> locked = lockouts_.locked_certificates();
    const std::shared_ptr<const Accounts::List> list = accounts_.list();
    std::vector<admin::ClientInfo> in_force;
    for (const network::Registration& one : list->registry.clients) {
        const std::shared_ptr<Account> account = accounts_.find(one.fingerprint);
        if (account && !account->is_revoked())
            in_force.emplace_back(admin::info_of(one)).is_locked = locked.contains(one.fingerprint);
    }
    return in_force;
}

std::uint64_t Reporter::items_a_second() {
    const host::Clock::time_point now = host::Clock::now();
    items_.emplace_back(now, metrics_.items());
    while (items_.size() > 2 && now - items_[1].first > std::chrono::seconds(5)) items_.pop_front();
    const double time = std::max(host::Seconds(now - items_.front().first).count(), 1.0);
    return static_cast<std::uint64_t>(std::llround((items_.back().second - items_.front().second) / time));
}

void Reporter::report(const Condition& now) {
    Gauges gauges{.applications = dispatcher_.application_count(),
                  .state = now.state,
                  .holds_authority = group_.greeter().holds_authority(),
                  .certificates = certificates(),
                  .engine = appliance_.engine().status()};
    accounts_.add_usage(gauges);
    group_.membership().report(gauges);
    recorder_.report(gauges);
    metrics_.set(gauges);

    admin::MemberHealth health{.state = now.name(),
                               .reason = now.reason,
                               .is_primary = gauges.is_primary,
                               .lease_seconds = gauges.lease_seconds,
                               .lag_seconds = gauges.lag_seconds,
                               .items_a_second = items_a_second(),
                               .queued_items = gauges.items,
                               .applications = gauges.applications,
                               .sessions = gauges.sessions};
    for (const host::EngineStatus::Device& device : gauges.engine.devices)
        health.devices.emplace_back(device.name, !device.is_set_aside);
    for (const PartitionFacts& partition : *gauges.partitions) {
        for (const auto& [role, is_locked] : partition.locks) {
            if (is_locked) health.locked_roles.emplace_back(partition.label, role);
        }
    }
    group_.membership().set_health(std::move(health));
}

admin::GroupStatus Reporter::status() { return {group_.membership().health_of_all(), certificates()}; }

} // namespace clhsm::server
