#pragma once

#include "emulator/objects/attributes.h"

namespace clhsm::emulator {

// The attributes that differ, for the audit log, as in "CKA_SIGN=true->false".
struct DescribedChanges {
    std::string plain; // flags and dates
    std::string names; // labels, ids and whatever else tells a private object from others
};

DescribedChanges describe_changes(const Attributes& before, const Attributes& after);

} // namespace clhsm::emulator
