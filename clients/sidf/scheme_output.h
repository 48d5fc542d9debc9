// The host's share of a profile's ECIES (TS 33.501 annex C.3), for modules that do not do it all.
#pragma once

#include "clients/suci/identifiers.h"
#include "clients/token/module.h"

#include <optional>

namespace clhsm::sidf {

struct SchemeOutput {
    // Anything but CKR_OK is the status that clhsm's batch interface gives such an item, and the rest is then empty.
    CK_RV fault = CKR_OK;
    Bytes point{};       // uncompressed
    Bytes short_point{}; // the KDF's shared information
    ByteView ciphertext{};
    ByteView tag{};
};

// The point is checked here, since a module that takes one off the curve gives its key away.
SchemeOutput split_output(client::Scheme profile, ByteView output);

// Nothing if the tag is wrong.
std::optional<Secret> open_output(const SchemeOutput& output, ByteView shared_secret);

} // namespace clhsm::sidf
