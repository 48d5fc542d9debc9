#pragma once

#include "administration/types.h"

namespace clhsm::admin {

// Asks the clhsmd that runs on that home, and waits for its answer.
Promotion ask_for_promotion(const std::filesystem::path& home);

} // namespace clhsm::admin
