// What a member tells an operator of itself and of the others.
#include "network/server/group/membership.h"

namespace clhsm::server {

void Membership::report(Gauges& gauges) {
    const std::lock_guard lock(mutex_);
    gauges.is_primary = record_.is_primary;
    gauges.promotion = record_.promotion;
    gauges.lease_seconds = static_cast<std::size_t>(std::chrono::ceil<std::chrono::seconds>(lease_left()).count());
    gauges.is_in_step = has_lease() && (record_.is_primary || !follow_fault_);
    // It is found equal once in each heartbeat.
    if (const auto lag = LeaseClock::now() - last_in_step_; !record_.is_primary && lag > 3 * heartbeat_)
        gauges.lag_seconds = static_cast<std::size_t>(std::chrono::ceil<std::chrono::seconds>(lag).count());
    for (const auto& [id, member] : record_.members) {
        gauges.members.push_back({member.name, member.address, is_reachable(id), member.has_diverged});
        gauges.is_in_step = gauges.is_in_step && !member.has_diverged;
    }
}

void Membership::set_health(admin::MemberHealth health) {
    health.name = identity_.name;
    health.address = identity_.address;
    const std::lock_guard lock(mutex_);
    health_ = std::move(health);
}

std::vector<admin::MemberHealth> Membership::health_of_all() {
    const std::lock_guard lock(mutex_);
    std::vector all{health_};
    for (const auto& [id, member] : record_.members) {
        admin::MemberHealth& health = all.emplace_back();
        if (is_reachable(id)) {
            emulator::FieldReader fields(bytes_of(contacts_.at(id).status.health()));
            read_value(fields, health);
            if (!fields.is_sound()) health = {.state = "unknown", .reason = "it runs another version of clhsm"};
        }
        health.name = member.name;
        health.address = member.address;
    }
    std::ranges::sort(all, {}, [](const admin::MemberHealth& one) { return std::pair(!one.is_primary, one.name); });
    return all;
}

} // namespace clhsm::server
