#pragma once

#include "clhsm/arpf.h"

#include <stdexcept>

namespace clhsm::arpf {

// A whole call is refused, though the token is there.
struct Refusal : std::runtime_error {
    Refusal(clhsm_arpf_status its_status, const std::string& reason) : std::runtime_error(reason), status(its_status) {}

    clhsm_arpf_status status;
};

} // namespace clhsm::arpf
