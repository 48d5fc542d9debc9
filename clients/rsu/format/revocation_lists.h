// The CRLs of IEEE 1609.2 (section 7) and of ETSI TS 102 941.
#pragma once

#include "clients/rsu/format/structures.h"

namespace clhsm::rsu {

constexpr std::uint32_t ieee_crl_psid = 0x100;
constexpr std::uint32_t etsi_crl_psid = 622;

// Each costs every new certificate with a group linkage value some AES.
constexpr std::size_t max_group_entries = 10000;
constexpr std::size_t max_linkage_values = 12000000; // for one period

using LinkageSeed = std::array<std::uint8_t, 16>;

// One vehicle, or one group of them.
struct LinkageEntry {
    std::uint16_t last_period = 0; // iMax
    std::uint8_t last_index = 0;   // jMax
    bool is_group = false;
    std::uint8_t seed_count = 2;
    std::array<std::uint16_t, 2> authorities{};
    std::array<LinkageSeed, 2> seeds{};
};

struct RevocationList {
    enum class Kind { etsi, hashes, linkage };

    // Reads the payload of either standard's list. A fault stays with the reader.
    RevocationList(Envelope signed_list, Reader payload);

    Envelope envelope;
    Kind kind = Kind::etsi;
    bool is_delta = false;
    Id craca = 0; // these three are IEEE's
    std::uint16_t series = 0;
    std::uint32_t serial = 0; // or indexWithinI
    Time issued = 0;
    Time due = 0; // when the next is
    std::vector<Id> ids;
    std::uint16_t first_period = 0; // iRev
    std::vector<LinkageEntry> entries;
};

// Whether a CrlSsp lets a certificate with this id and issuer sign that list.
bool may_sign(ByteView crl_ssp, Id own, std::optional<Id> issuer, const RevocationList& list);

} // namespace clhsm::rsu
