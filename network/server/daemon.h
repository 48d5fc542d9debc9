#pragma once

#include "network/server/settings.h"

namespace clhsm::server {

// Serves until SIGTERM or SIGINT, and then drains. Throws if it cannot start. No thread may have been started yet.
void serve(const Settings& settings);

} // namespace clhsm::server
