// The RSU library, set up as the options say.
#pragma once

#include "clhsm/rsu.h"
#include "cli/commands/v2x/options.h"
#include "support/handles.h"

namespace clhsm::cli {

using RoadsideUnit = Handle<clhsm_rsu, clhsm_rsu_free>;

// With the options' profiles, place and sources.
RoadsideUnit open_unit(const UnitOptions& options, const std::string& uri, const std::optional<Secret>& pin);

// Reads the options' sources again, in place of what the unit has. Warns of what it passes over.
void load_sources(clhsm_rsu* unit, const UnitOptions& options);

} // namespace clhsm::cli
