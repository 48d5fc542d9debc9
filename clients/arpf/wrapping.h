// Bringing keys under a storage key: in one batch on clhsm, or one by one with the standard's functions.
#pragma once

#include "clhsm/arpf.h"
#include "clients/arpf/labelled_keys.h"

namespace clhsm::arpf {

// There is at least one key. Throws what LabelledKeys::use does.
void wrap_all(LabelledKeys& keys, const char* storage_key, const clhsm_arpf_source* source,
              std::span<const clhsm_arpf_key> given, std::span<clhsm_arpf_key> wrapped);

} // namespace clhsm::arpf
