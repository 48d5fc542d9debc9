// What a certificate may sign, and what an authority may grant. Permissions stay encoded, and are read as needed.
#pragma once

#include "clients/rsu/coer.h"

#include <optional>

namespace clhsm::rsu {

// These check a SequenceOfPsidSsp or a SequenceOfPsidGroupPermissions, and return its encoding.
ByteView take_app_permissions(Reader& reader);
ByteView take_group_permissions(Reader& reader);

// The service-specific permissions, perhaps empty. Nothing if the PSID is not permitted.
std::optional<ByteView> permission_for(std::uint32_t psid, ByteView app_permissions);

// Whether an authority may grant all of these to a certificate that lies so many steps beneath it.
bool may_grant(ByteView issue_permissions, ByteView app_permissions, std::size_t chain_length);

} // namespace clhsm::rsu
