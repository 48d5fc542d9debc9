#pragma once

#include "network/server/metrics.h"

#include <prometheus/collectable.h>
#include <prometheus/metric_family.h>

#include <mutex>

namespace clhsm::server {

// The series that say how things stand now, which are worked out only for a scrape.
class GaugeFamilies final : public prometheus::Collectable {
public:
    void set(Gauges gauges);
    std::vector<prometheus::MetricFamily> Collect() const override;

private:
    mutable std::mutex mutex_;
    Gauges gauges_;
};

} // namespace clhsm::server
