// Finding a secured message behind the headers that it travels with.
#pragma once

#include "clhsm/rsu.h"
#include "clients/rsu/format/coer.h"

#include <optional>

namespace clhsm::rsu {

constexpr unsigned geonetworking_ethertype = 0x8947;
constexpr unsigned wsmp_ethertype = 0x88dc;

struct Unframed {
    ByteView message{};
    bool may_have_trailer = false; // a link layer's padding or checksum
    bool is_other_traffic = false;
    std::optional<std::uint32_t> psid{}; // that a WSMP header names
};

// A fault stays with the reader.
Unframed unframe(Reader& frame, clhsm_rsu_framing framing);

} // namespace clhsm::rsu
