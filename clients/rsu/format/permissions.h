// What a certificate may sign, and what an authority may grant. Permissions stay encoded, and are read as needed.
#pragma once

#include "clients/rsu/format/coer.h"

#include <optional>

namespace clhsm::rsu {

// These check a SequenceOfPsidSsp or a SequenceOfPsidGroupPermissions, and return its encoding.
ByteView take_app_permissions(Reader& reader);
ByteView take_group_permissions(Reader& reader);

struct Permission {
    enum Kind : unsigned { opaque, bitmap } kind = opaque; // none counts as an empty opaque one
    std::uint32_t psid = 0;
    ByteView ssp{};
    bool is_understood = true;
};

struct SspRange {
    enum Kind : unsigned { opaque, all, bitmap };
    std::uint32_t psid = 0;
    unsigned kind = all;
    ByteView contents{}; // encoded
};

struct PermissionGroup {
    bool is_for_all = false;
    ByteView ranges{}; // encoded
    std::int64_t least_length = 1;
    std::int64_t further_length = 0; // -1 for any
    bool is_for_apps = true;
    bool is_for_enrolment = false;
};

// For showing them.
std::vector<Permission> permissions_in(ByteView app_permissions);
std::vector<PermissionGroup> groups_in(ByteView issue_permissions);
std::vector<SspRange> ranges_in(const PermissionGroup& group);

// The service-specific permissions, perhaps empty. Nothing if the PSID is not permitted.
std::optional<ByteView> permission_for(std::uint32_t psid, ByteView app_permissions);

// Whether an authority may grant all of these to a certificate that lies so many steps beneath it.
bool may_grant(ByteView issue_permissions, ByteView app_permissions, std::size_t chain_length);
// The same for a certificate's appExtensions, under an authority's certIssueExtensions.
bool may_extend(ByteView issue_extensions, ByteView app_extensions);

} // namespace clhsm::rsu
