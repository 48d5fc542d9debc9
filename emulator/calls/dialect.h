#pragma once

#include "emulator/error.h"

namespace clhsm::emulator {

// The answers in which a Luna departs from the standard, and on which its programs count. docs/guides/luna.md lists
// them.
struct Dialect {
    bool takes_wide_flags = false; // a CK_BBOOL that is given as a CK_ULONG
    bool hmac_takes_any_secret = false;
    bool allows_repeated_login = false;
    bool search_ends_last_one = false;
    CK_RV logout_without_login = CKR_USER_NOT_LOGGED_IN;
    CK_RV unknown_curve = CKR_CURVE_NOT_SUPPORTED;
};

inline constexpr Dialect standard_dialect;
inline constexpr Dialect luna_dialect{.takes_wide_flags = true,
                                      .hmac_takes_any_secret = true,
                                      .allows_repeated_login = true,
                                      .search_ends_last_one = true,
                                      .logout_without_login = CKR_USER_NOT_AUTHORIZED,
                                      .unknown_curve = CKR_ECC_UNKNOWN_CURVE};

constexpr const Dialect& dialect_for(bool is_luna_client) { return is_luna_client ? luna_dialect : standard_dialect; }

} // namespace clhsm::emulator
