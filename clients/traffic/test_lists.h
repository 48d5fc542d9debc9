// The trust lists and CRLs of a test PKI.
#pragma once

#include "clients/rsu/format/revocation_lists.h"
#include "clients/traffic/test_pki.h"

namespace clhsm::traffic {

// A list is issued at the start of its `validity`, and the next is due at its end.

// The root's, for the vehicles of this period and later ones. They must share their linkage authorities.
Bytes linkage_crl(const TestPki& pki, Validity validity, std::uint16_t period,
                  std::span<const rsu::LinkageEntry> vehicles);
Bytes etsi_crl(const TestPki& pki, Validity validity, std::span<const rsu::Id> revoked);
// A full list with the authority, or one with the root that a trust list manager signs.
Bytes root_ctl(const TestPki& pki, Validity validity);
Bytes ectl(const TestPki& pki, const Holder& manager, Validity validity);
// IEEE 1609.2.1's, with the authority and a list that has the root.
Bytes chain_file(const TestPki& pki, std::span<const Holder> electors, Validity validity);

// Seeds that belong to no one yet.
rsu::LinkageEntry random_linkage_entry();

} // namespace clhsm::traffic
