// A partition's roles, under Luna's names.
#pragma once

#include "emulator/error.h"

#include <array>
#include <optional>
#include <string_view>

namespace clhsm::emulator {

// Nothing, before a login.
using Role = std::optional<CK_USER_TYPE>;

struct RoleName {
    CK_USER_TYPE type;
    std::string_view word; // in commands and in the audit log
    std::string_view title;
};

constexpr std::array<RoleName, 5> all_roles{{
    {CKU_SO, "so", "security officer"},
    {CKU_CRYPTO_OFFICER, "officer", "crypto officer"},
    {CKU_CRYPTO_USER, "user", "crypto user"},
    {CKU_AUDIT, "auditor", "auditor"},
    {CKU_LIMITED_CRYPTO_OFFICER, "limited", "limited crypto officer"},
}};

inline const RoleName& name_of_role(CK_USER_TYPE type) {
    for (const RoleName& role : all_roles) {
        if (role.type == type) return role;
    }
    throw Error(CKR_USER_TYPE_INVALID,
                "the roles are CKU_SO, CKU_USER, CKU_LIMITED_CRYPTO_OFFICER, CKU_CRYPTO_USER and CKU_AUDIT");
}

// What an application may do, whichever PINs it knows.
struct Privileges {
    Role only_role{};      // CKU_USER then stands for this one, and no other logs in
    bool may_trust = true; // a trusted key can take others out

    bool allows(CK_USER_TYPE role) const { return role == only_role.value_or(role); }
};

// Whether the crypto officer may set its PIN.
constexpr bool is_under_officer(CK_USER_TYPE role) {
    return role == CKU_CRYPTO_USER || role == CKU_LIMITED_CRYPTO_OFFICER;
}

// Whether the role sees private objects and works with keys.
constexpr bool uses_keys(Role role) { return role && (*role == CKU_CRYPTO_OFFICER || is_under_officer(*role)); }

} // namespace clhsm::emulator
