#include "network/server/gauge_families.h"

#include "emulator/audit/syslog.h"
#include "network/server/log.h"
#include "support/text.h"

namespace clhsm::server {
namespace {

using Labels = std::vector<prometheus::ClientMetric::Label>;

class Page {
public:
    // A name that ends in _total is a counter's.
    template <class Number>
    void add(const std::string& name, const char* help, Number value, Labels labels = {}) {
        auto family = std::ranges::find(families, name, &prometheus::MetricFamily::name);
        if (family == families.end()) {
            const auto type =
                name.ends_with("_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
            family = families.insert(family, {name, help, type, {}});
        }
        prometheus::ClientMetric& series = family->metric.emplace_back();
        series.label = std::move(labels);
        series.counter.value = series.gauge.value = static_cast<double>(value);
    }

    std::vector<prometheus::MetricFamily> families;
};

void add_server(Page& page, const Gauges& gauges) {
    page.add("clhsm_applications", "Client processes whose home this is", gauges.applications);
    page.add("clhsm_streams", "Open streams", gauges.streams);
    page.add("clhsm_sessions", "Open sessions", gauges.sessions);
    page.add("clhsm_queue_calls", "Requests that are waiting or running", gauges.calls);
    page.add("clhsm_queue_items", "Items of batches that are waiting or running", gauges.items);
    page.add("clhsm_gathered_items", "Single calls that are being gathered", gauges.engine.queued_items);
    for (std::size_t state = 0; state < state_names.size(); state++) {
        page.add("clhsm_state", "1 for the state that it is in", gauges.state == static_cast<State>(state),
                 {{"state", state_names.at(state)}});
    }
    page.add("clhsm_serving", "0 while it is out of the rotation", gauges.state == State::serving);
    page.add("clhsm_store_writable", "0 while counts cannot be saved, as on a full disk", gauges.is_store_writable);
    page.add("clhsm_log_stuck", "1 while no one reads the log", is_log_stuck());
    page.add("clhsm_log_lines_left_out_total", "Lines that the log has dropped", log_lines_left_out());
    page.add("clhsm_syslog_lost_total", "Audit entries that syslog did not take", emulator::entries_lost_to_syslog());
    for (std::size_t index = 0; index < gauges.engine.devices.size(); index++) {
        const host::EngineStatus::Device& device = gauges.engine.devices[index];
        page.add("clhsm_device_healthy", "0 while an OpenCL device is set aside", !device.is_set_aside,
                 {{"device", device.name}, {"number", std::to_string(index)}});
    }
}

void add_group(Page& page, const Gauges& gauges) {
    page.add("clhsm_in_step", "0 while it may hold other keys than the rest of its group", gauges.is_in_step);
    page.add("clhsm_primary", "1 unless it follows another", gauges.is_primary);
    page.add("clhsm_promotion", "The latest promotion that it knows of", gauges.promotion);
    page.add("clhsm_lease_seconds", "How long it would go on serving if it were cut off now", gauges.lease_seconds);
    page.add("clhsm_lag_seconds", "Since it was last equal to the primary, or 0 while it is", gauges.lag_seconds);
    page.add("clhsm_holds_authority", "1 if it could issue certificates", gauges.holds_authority);
    for (const Gauges::Member& member : gauges.members) {
        const Labels labels{{"address", member.address}, {"member", member.name}};
        page.add("clhsm_member_reachable", "0 while that member is not heard from", member.is_reachable, labels);
        page.add("clhsm_member_diverged", "1 while it holds changes that the primary lacks", member.has_diverged,
                 labels);
    }
    page.add("clhsm_locked_clients", "Clients that wrong PINs have locked out",
             std::ranges::count_if(gauges.certificates, &admin::ClientInfo::is_locked));
    for (const admin::ClientInfo& one : gauges.certificates) {
        page.add("clhsm_certificate_expiry_timestamp_seconds", "The start of a certificate's last day", one.expiry(),
                 {{"kind", one.kind()}, {"name", printable(one.name)}});
    }
}

// The network chooses only among 256 key ids, so it cannot make series at will.
void add_partition(Page& page, const PartitionFacts& partition) {
    const auto with = [&](Labels labels) {
        labels.insert(labels.end(), {{"partition", partition.label}, {"slot", std::to_string(partition.slot)}});
        return labels;
    };
    page.add("clhsm_audit_entries", "Entries in the audit log", partition.audit_entries, with({}));
    page.add("clhsm_audit_broken", "1 once a write has found the audit log tampered with", partition.has_broken_log,
             with({}));
    for (const auto& [role, is_locked] : partition.locks)
        page.add("clhsm_role_locked", "1 while wrong PINs lock that role out of this store", is_locked,
                 with({{"role", role}}));
    for (const emulator::KeyUses& uses : partition.uses) {
        const Labels labels = with({{"hn_id", std::to_string(uses.key_id)},
                                    {"ouid", to_hex(uses.ouid)},
                                    {"result", emulator::use_result_names.at(static_cast<std::size_t>(uses.result))}});
        page.add("clhsm_key_uses_total", "SUCIs by home-network key and result, in the whole group", uses.count,
                 labels);
        page.add("clhsm_key_last_use_timestamp_seconds", "When the last of those came", uses.last, labels);
    }
}

} // namespace

void GaugeFamilies::set(Gauges gauges) {
    const std::lock_guard lock(mutex_);
    gauges_ = std::move(gauges);
}

std::vector<prometheus::MetricFamily> GaugeFamilies::Collect() const {
    std::unique_lock lock(mutex_);
    const Gauges gauges = gauges_;
    lock.unlock();
    Page page;
    add_server(page, gauges);
    add_group(page, gauges);
    if (gauges.partitions) {
        for (const PartitionFacts& partition : *gauges.partitions) add_partition(page, partition);
    }
    return std::move(page.families);
}

} // namespace clhsm::server
