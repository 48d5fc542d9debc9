#include "clients/rsu/format/frames.h"

#include <array>

namespace clhsm::rsu {
namespace {

constexpr Unframed other_traffic{.is_other_traffic = true};

// ETSI EN 302 636-4-1 section 9.6. The rest of its headers lie within the signed payload.
Unframed behind_geonetworking(Reader& frame) {
    const unsigned first = frame.byte();
    frame.require(first >> 4 <= 1, "its GeoNetworking version is not 0 or 1");
    frame.require((first & 15) == 2, "it is not signed");
    frame.take(3);
    return {frame.rest()};
}

std::size_t wsmp_length(Reader& frame) {
    const unsigned first = frame.byte();
    frame.require(first < 0xc0, "a WSMP length is malformed");
    return first < 0x80 ? first : (first & 0x3f) << 8 | frame.byte();
}

void skip_wsmp_extensions(Reader& frame) {
    for (std::size_t left = wsmp_length(frame); left > 0 && frame.is_sound(); left--) {
        frame.take(1);
        frame.take(wsmp_length(frame));
    }
}

// In the p-encoding of IEEE 1609.12, it has as many more bytes as its first has leading ones.
std::uint32_t read_psid(Reader& frame) {
    constexpr std::array<std::uint32_t, 4> least{0, 0x80, 0x4080, 0x204080};
    const unsigned first = frame.byte();
    const auto more = static_cast<std::size_t>(std::countl_one(static_cast<std::uint8_t>(first)));
    if (!frame.require(more < least.size(), "its WSMP PSID is malformed")) return 0;
    return least[more] + static_cast<std::uint32_t>((first & 0x7fU >> more) << 8 * more | frame.number(more));
}

// IEEE 1609.3-2016 section 8.3.
Unframed behind_wsmp(Reader& frame) {
    const unsigned first = frame.byte();
    frame.require((first & 0xf7) == 3, "it is not WSMP version 3 with no forwarding");
    if ((first & 8) != 0) skip_wsmp_extensions(frame);
    const unsigned transport = frame.byte();
    frame.require(transport <= 3, "its WSMP transport is unknown");
    Unframed found;
    if (transport < 2) found.psid = read_psid(frame);
    frame.take(transport < 2 ? 0 : 4); // two ports
    if ((transport & 1) != 0) skip_wsmp_extensions(frame);
    found.message = frame.take(wsmp_length(frame));
    return found;
}

Unframed behind_ethertype(Reader& frame, std::uint64_t type) {
    constexpr std::array<std::uint8_t, 6> snap{0xaa, 0xaa, 3, 0, 0, 0};
    constexpr std::uint64_t most_length = 1500;
    while (type == 0x8100 || type == 0x88a8) type = frame.number(4) & 0xffff; // VLAN tags
    if (type <= most_length && frame.rest().size() >= snap.size() + 2 &&
        same_bytes(frame.rest().first(snap.size()), snap))
        type = frame.number(snap.size() + 2) & 0xffff;
    if (type == wsmp_ethertype) return behind_wsmp(frame);
    if (type != geonetworking_ethertype) return other_traffic;
    return {behind_geonetworking(frame).message, true};
}

Unframed behind_ethernet(Reader& frame) {
    frame.take(12);
    return behind_ethertype(frame, frame.number(2));
}

Unframed behind_802_11(Reader& frame) {
    enum : unsigned { both_directions = 0x03, is_protected = 0x40, has_more_control = 0x80 };
    const unsigned kind = frame.byte();
    const unsigned flags = frame.byte();
    if ((kind & 0x7f) != 0x08 || (flags & is_protected) != 0) return other_traffic; // all but plain and QoS data
    const bool has_qos = (kind & 0x80) != 0;
    const std::size_t size = 24U + ((flags & both_directions) == both_directions ? 6 : 0) + (has_qos ? 2 : 0) +
                             (has_qos && (flags & has_more_control) != 0 ? 4 : 0);
    frame.take(size - 2);

    // An EtherType follows alone or behind a SNAP header, and a driver may have padded the header to 32 bits first.
    for (const std::size_t padding : {std::size_t{0}, size % 4}) {
        const char* fault = nullptr;
        Reader body(frame.rest(), fault);
        body.take(padding);
        const std::uint64_t start = body.number(2);
        if (start != 0xaaaa && start != wsmp_ethertype && start != geonetworking_ethertype) continue;
        frame.take(padding);
        return behind_ethertype(frame, start == 0xaaaa ? 0 : frame.number(2));
    }
    return other_traffic;
}

clhsm_rsu_framing guess_framing(ByteView bytes) {
    if (bytes.size() < 6) return CLHSM_RSU_BARE;
    // WSMP and a bare message can both start with 3. The message goes on with a choice's tag.
    if (bytes[0] == 0x0b || (bytes[0] == 3 && bytes[1] < 0x80)) return CLHSM_RSU_WSMP;
    if (bytes[0] == 0x11 || bytes[0] == 0x12 || (bytes[0] == 0x02 && bytes[1] == 0)) return CLHSM_RSU_GEONETWORKING;
    return std::count(bytes.begin(), bytes.begin() + 6, 0xff) == 6 ? CLHSM_RSU_ETHERNET : CLHSM_RSU_BARE;
}

Unframed behind_link_layer(Reader& frame, clhsm_rsu_framing framing) {
    switch (framing) {
    case CLHSM_RSU_ETHERNET: return behind_ethernet(frame);
    case CLHSM_RSU_IEEE802_11: return behind_802_11(frame);
    case CLHSM_RSU_RADIOTAP: {
        frame.require(frame.number(2) >> 8 == 0, "its radiotap version is not 0");
        const unsigned low = frame.byte();
        frame.take((low | frame.byte() << 8) - std::size_t{4});
        return behind_802_11(frame);
    }
    case CLHSM_RSU_LINUX_COOKED: frame.take(14); return behind_ethertype(frame, frame.number(2));
    case CLHSM_RSU_LINUX_COOKED_2: {
        const std::uint64_t type = frame.number(2);
        frame.take(18);
        return behind_ethertype(frame, type);
    }
    default: frame.require(false, "its framing is unknown"); return {};
    }
}

} // namespace

Unframed unframe(Reader& frame, clhsm_rsu_framing framing) {
    const bool is_guessed = framing == CLHSM_RSU_ANY_HEADER;
    if (is_guessed) framing = guess_framing(frame.rest());
    if (framing == CLHSM_RSU_BARE) return {frame.rest()};
    if (framing == CLHSM_RSU_GEONETWORKING) return behind_geonetworking(frame);
    if (framing == CLHSM_RSU_WSMP) return behind_wsmp(frame);
    const Unframed found = behind_link_layer(frame, framing);
    frame.require(!is_guessed || !found.is_other_traffic, "it has neither GeoNetworking nor WSMP in it");
    return found;
}

} // namespace clhsm::rsu
