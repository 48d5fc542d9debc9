// IEEE 1609.2's certificates, lists and messages, for a person or a script. Nothing is verified.
#pragma once

#include "clhsm/rsu.h"
#include "clients/rsu/format/bundles.h"

#include <nlohmann/json.hpp>

namespace clhsm::cli {

using Description = nlohmann::ordered_json;

// One for each certificate or list that stands alone, or one for a file that has several within it.
std::vector<Description> describe(const rsu::Bundle& bundle);
// A malformed one gets an `error`. Null for a frame of another protocol.
Description describe(const clhsm_rsu_message& frame);

// A line for each value, indented by its depth.
std::string as_outline(const Description& description);

} // namespace clhsm::cli
