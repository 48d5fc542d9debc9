#include "clients/rsu/format/permissions.h"

#include "clients/rsu/format/structures.h"

#include <array>

namespace clhsm::rsu {
namespace {

template <class Visit>
void each_permission(Reader& reader, const Visit& visit) {
    for (std::size_t left = reader.count(max_permissions); left > 0; left--) {
        const bool has_ssp = reader.preamble(1) != 0;
        Permission permission{.psid = reader.whole_number()};
        const unsigned kind = has_ssp ? reader.choice() : 0;
        if (has_ssp) permission.ssp = reader.octets();
        permission.is_understood = kind <= Permission::bitmap;
        if (kind == Permission::bitmap) {
            Reader inner = reader.over(permission.ssp);
            permission.kind = Permission::bitmap;
            permission.ssp = inner.octets();
            inner.require_end();
        }
        visit(permission);
    }
}

template <class Visit>
void each_range(Reader& reader, const Visit& visit) {
    for (std::size_t left = reader.count(max_permissions); left > 0; left--) {
        const bool has_range = reader.preamble(1) != 0;
        SspRange range{reader.whole_number()};
        if (has_range) range.kind = reader.choice();
        if (range.kind == SspRange::opaque) {
            const ByteView start = reader.rest();
            for (std::size_t strings = reader.count(); strings > 0; strings--) reader.octets();
            range.contents = reader.since(start);
        } else if (range.kind != SspRange::all) {
            range.contents = reader.octets();
        }
        visit(range);
    }
}

template <class Visit>
void each_group(Reader& reader, const Visit& visit) {
    enum : unsigned { least = 0x80, further = 0x40, type = 0x20, app = 0x80, enrol = 0x40 };
    for (std::size_t left = reader.count(max_permissions); left > 0; left--) {
        const unsigned present = reader.preamble(3);
        const unsigned kind = reader.choice();
        reader.require(kind <= 1, "an authority's permissions are of an unknown kind");
        PermissionGroup group{kind == 1};
        const ByteView start = reader.rest();
        if (!group.is_for_all) each_range(reader, [](const SspRange& /*range*/) {});
        group.ranges = reader.since(start);
        if ((present & least) != 0) group.least_length = reader.signed_number();
        if ((present & further) != 0) group.further_length = reader.signed_number();
        const unsigned types = (present & type) != 0 ? reader.byte() : unsigned{app};
        group.is_for_apps = (types & app) != 0;
        group.is_for_enrolment = (types & enrol) != 0;
        visit(group);
    }
}

bool covers(const SspRange& range, const Permission& permission) {
    if (range.kind == SspRange::all) return true;
    if (!permission.is_understood) return false;
    const char* fault = nullptr;
    Reader reader(range.contents, fault);
    if (range.kind == SspRange::opaque && permission.kind == Permission::opaque) {
        for (std::size_t left = reader.count(); left > 0; left--) {
            if (same_bytes(reader.octets(), permission.ssp)) return true;
        }
    }
    if (range.kind != SspRange::bitmap || permission.kind != Permission::bitmap) return false;
    const ByteView value = reader.octets();
    const ByteView mask = reader.octets();
    if (!reader.is_sound() || value.size() != mask.size() || permission.ssp.size() > mask.size()) return false;
    // Every bit that the mask fixes must be there, with that value.
    for (std::size_t i = 0; i < mask.size(); i++) {
        if ((mask[i] & (i < permission.ssp.size() ? permission.ssp[i] ^ value[i] : 0xff)) != 0) return false;
    }
    return true;
}

// A group for all PSIDs stands only for those that no other group names.
bool grants(ByteView issue_permissions, const Permission& permission, std::int64_t length) {
    bool is_named = false;
    bool is_granted_by_name = false;
    bool is_granted_to_all = false;
    const char* fault = nullptr;
    Reader groups(issue_permissions, fault);
    each_group(groups, [&](const PermissionGroup& group) {
        const bool reaches = group.is_for_apps && group.least_length >= 1 && length >= group.least_length &&
                             (group.further_length == -1 || length <= group.least_length + group.further_length);
        if (group.is_for_all) {
            is_granted_to_all = is_granted_to_all || reaches;
            return;
        }
        Reader ranges = groups.over(group.ranges);
        each_range(ranges, [&](const SspRange& range) {
            if (range.psid != permission.psid) return;
            is_named = true;
            is_granted_by_name = is_granted_by_name || (reaches && covers(range, permission));
        });
    });
    return fault == nullptr && (is_named ? is_granted_by_name : is_granted_to_all);
}

template <class Item, class Each>
std::vector<Item> collected(ByteView encoded, const Each& each) {
    std::vector<Item> all;
    const char* fault = nullptr;
    Reader reader(encoded, fault);
    each(reader, [&](const Item& item) { all.push_back(item); });
    return all;
}

} // namespace

std::vector<Permission> permissions_in(ByteView app_permissions) {
    return collected<Permission>(app_permissions, [](Reader& reader, auto add) { each_permission(reader, add); });
}

std::vector<PermissionGroup> groups_in(ByteView issue_permissions) {
    return collected<PermissionGroup>(issue_permissions, [](Reader& reader, auto add) { each_group(reader, add); });
}

std::vector<SspRange> ranges_in(const PermissionGroup& group) {
    return collected<SspRange>(group.ranges, [](Reader& reader, auto add) { each_range(reader, add); });
}

ByteView take_app_permissions(Reader& reader) {
    const ByteView start = reader.rest();
    // With two entries, the SSP that the caller acts on would be a guess.
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): filled as it goes
    std::array<std::uint32_t, max_permissions> psids;
    auto* end = psids.begin();
    each_permission(reader, [&](const Permission& permission) {
        reader.require(std::find(psids.begin(), end, permission.psid) == end, "a certificate names a PSID twice");
        *end++ = permission.psid;
    });
    return reader.since(start);
}

ByteView take_group_permissions(Reader& reader) {
    const ByteView start = reader.rest();
    each_group(reader, [](const PermissionGroup& /*group*/) {});
    return reader.since(start);
}

std::optional<ByteView> permission_for(std::uint32_t psid, ByteView app_permissions) {
    std::optional<ByteView> found;
    const char* fault = nullptr;
    Reader reader(app_permissions, fault);
    each_permission(reader, [&](const Permission& permission) {
        if (permission.psid == psid && !found) found = permission.ssp;
    });
    return found;
}

bool may_grant(ByteView issue_permissions, ByteView app_permissions, std::size_t chain_length) {
    bool are_all_granted = true;
    const char* fault = nullptr;
    Reader reader(app_permissions, fault);
    each_permission(reader, [&](const Permission& permission) {
        are_all_granted =
            are_all_granted && grants(issue_permissions, permission, static_cast<std::int64_t>(chain_length));
    });
    return are_all_granted;
}

// An authority may grant all values of an extension, or specific ones. What those are can be told only for the one
// extension that the standard has, where they are all too.
bool may_extend(ByteView issue_extensions, ByteView app_extensions) {
    constexpr unsigned operating_organization = 1;
    if (app_extensions.empty()) return true;
    std::array<bool, 256> is_granted{};
    const char* fault = nullptr;
    Reader grants(issue_extensions, fault);
    grants.each([&] {
        const unsigned id = grants.byte();
        const bool is_specific = grants.choice() == 0;
        if (is_specific) grants.octets();
        is_granted.at(id) |= !is_specific || id == operating_organization;
    });
    Reader wanted(app_extensions, fault);
    wanted.each([&] {
        wanted.require(is_granted.at(wanted.byte()), "it is not granted");
        wanted.octets();
    });
    return fault == nullptr;
}

} // namespace clhsm::rsu
