#pragma once

#include "clhsm/arpf.h"
#include "support/bytes.h"

namespace clhsm::arpf {

// Empty if its size is past its room.
inline ByteView bytes_in(const clhsm_arpf_key& key) {
    return ByteView(key.bytes).first(key.size <= sizeof key.bytes ? key.size : 0);
}

} // namespace clhsm::arpf
