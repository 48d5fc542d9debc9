// What a PKI hands out in one file: certificates, lists, or both.
#pragma once

#include "clients/rsu/format/revocation_lists.h"
#include "clients/rsu/format/trust_lists.h"

namespace clhsm::rsu {

constexpr std::size_t max_bundle_size = std::size_t{16} << 20;

// Views of the bytes that came. Nothing in it has been verified.
struct Bundle {
    enum class Kind { certificates, list, chain_file, composite_crl, answer, other };

    // Throws Unfit.
    explicit Bundle(ByteView bytes);

    Kind kind = Kind::certificates;
    std::vector<ByteView> certificates;
    std::vector<RevocationList> revocation_lists;
    std::vector<TrustList> trust_lists;
    std::vector<ElectorList> elector_lists;
    std::vector<ByteView> removed_roots; // that the electors of CAMP's SCMS have voted out
};

// By its first bytes. A signed message of any service starts as a list does.
bool starts_like_bundle(ByteView bytes);
// The same for an Ieee1609dot2Peer2PeerPDU, which may come as unsecured data.
bool starts_like_answer(Reader reader);
// Its certificates, end to end. A fault stays with the reader.
ByteView read_answer(Reader& reader);

} // namespace clhsm::rsu
