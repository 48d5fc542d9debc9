// The trust lists of ETSI TS 102 941, and the one that IEEE 1609.2.1's electors sign.
#pragma once

#include "clients/rsu/format/structures.h"

namespace clhsm::rsu {

constexpr std::uint32_t etsi_ctl_psid = 624;
constexpr std::uint32_t management_psid = 0x23;

constexpr std::size_t max_listed_certificates = 4096;
constexpr std::size_t max_electors = 64;

// The ECTL, which a trust list manager signs, or a root's CTL.
struct TrustList {
    // In the order of the standard's choices.
    enum class Role { root, enrolment_authority, authority, distribution_centre, manager };
    struct Command {
        bool adds = true;
        Role role = Role::root; // of a certificate that is added, or of a distribution centre
        ByteView certificate{};
        Id removed = 0;
        ByteView url{};
    };

    // A fault stays with the reader.
    TrustList(Envelope signed_list, Reader payload);

    Envelope envelope;
    bool is_from_manager = false;
    bool is_delta = false;
    std::uint8_t sequence = 0;
    Time issued = 0;
    Time due = 0; // when the next is
    std::vector<Command> commands;
};

// Whether an SSP for trust lists covers each entry that the list adds (TS 102 941 annex B.2).
bool may_sign(ByteView ctl_ssp, const TrustList& list);

// A MultiSignedCtl.
struct ElectorList {
    // A fault stays with the reader.
    explicit ElectorList(Reader& reader);
    // What each elector must have signed, up to the hash of `contents`.
    Bytes start_of_vote() const;

    ByteView contents;
    std::uint64_t series = 0;
    std::uint16_t sequence = 0;
    Time effective = 0;
    std::vector<ByteView> electors; // hashes
    std::vector<ByteView> roots;
    std::vector<ByteView> removed_roots;
    std::optional<std::size_t> quorum; // for the next list
    std::vector<ByteView> certificates;
    std::vector<Envelope> votes;
};

} // namespace clhsm::rsu
