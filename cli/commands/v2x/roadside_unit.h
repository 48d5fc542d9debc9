// The RSU library, set up as the options say.
#pragma once

#include "clhsm/rsu.h"
#include "cli/commands/v2x/options.h"
#include "support/handles.h"

namespace clhsm::cli {

using RoadsideUnit = Handle<clhsm_rsu, clhsm_rsu_free>;

// With the options' profiles, anchors, authorities and revoked ids.
RoadsideUnit open_unit(const UnitOptions& options, const std::string& uri, const std::optional<Secret>& pin);

// COER certificates end to end, from a file that has them as they are, in hex or in base64.
Bytes read_certificates(const std::string& path);

} // namespace clhsm::cli
