#pragma once

#include "host/diagnostics/candidates.h"
#include "host/scheduling/speed_record.h"

namespace clhsm::host {

// Items a second, as the mean over both curves. Throws DeviceError if the tuning does not work.
using Trial = std::function<double(const Tuning&)>;

// Changes one thing at a time, and keeps a change that is clearly faster. Throws DeviceError if nothing works.
Tuning search_tunings(const Candidate& candidate, const Trial& trial);

// The real Trial.
double try_tuning(const Candidate& candidate, Settings settings, const Tuning& tuning);

// Times the candidate on the pipeline under its saved tuning, and keeps that for the scheduler. Throws DeviceError.
SpeedRecord::Summary record_speed(const Candidate& candidate, const Settings& settings, const Pipeline& pipeline);

} // namespace clhsm::host
