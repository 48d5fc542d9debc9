// Answering requests: in one batch on clhsm, or one by one with a Luna's mechanisms.
#pragma once

#include "clhsm/arpf.h"
#include "clients/arpf/labelled_keys.h"

namespace clhsm::arpf {

// There is at least one request. Throws what LabelledKeys::use does.
void answer_all(LabelledKeys& keys, const clhsm_arpf_context& context, std::span<const clhsm_arpf_request> requests,
                std::span<clhsm_arpf_answer> answers);

} // namespace clhsm::arpf
