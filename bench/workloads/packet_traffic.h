#pragma once

#include "bench/harness/items.h"
#include "reference/packets.h"

namespace clhsm::bench {

struct PacketKind {
    std::string name;
    CK_MECHANISM_TYPE mechanism;
    CK_MECHANISM_TYPE integrity = 0; // if it has both
};

const std::vector<PacketKind>& all_packet_kinds();

// Bearers' keys, as session objects.
struct Bearers {
    Bearers(const client::TokenSession& session, const PacketKind& kind, std::size_t count);

    // A second half is for integrity, if the kind has both.
    std::vector<Bytes> values;
    std::vector<CK_OBJECT_HANDLE> handles;
    std::size_t count;
};

// Distinct packets of one size under keys drawn at random, and what must come of them.
struct Traffic {
    Traffic(const client::TokenSession& session, const PacketKind& kind, const Bearers& bearers, std::size_t count,
            std::size_t size, bool pinned);

    // Overwrites all results with what no module would write.
    void poison();
    // Throws at the first wrong result. Only a batch has statuses.
    void check(const char* who, bool has_statuses) const;

    std::size_t count;
    std::size_t size;
    std::size_t result_size;
    std::vector<std::uint32_t> bearer_of;
    std::vector<CLHSM_PACKET> packets;
    Column data, results, expected;
    std::vector<std::uint32_t> lengths, statuses;
};

} // namespace clhsm::bench
