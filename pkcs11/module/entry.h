// What every exported function shares: no exception crosses the ABI, and a failure's reason is kept for its thread.
#pragma once

#include "pkcs11/arguments.h"
#include "pkcs11/embedded/failure.h"

namespace clhsm::pkcs11 {

// Whether the program loaded the module under a Luna's name, or from the compatibility folder.
bool is_loaded_as_luna();
inline const emulator::Dialect& module_dialect() { return emulator::dialect_for(is_loaded_as_luna()); }

// These two keep the reason for last_error, and return the code.
CK_RV remember(CK_RV code, const char* why) noexcept;
CK_RV remember_failure(const std::exception_ptr& thrown) noexcept;
const char* last_error() noexcept;
void clear_last_error() noexcept;

// `body` returns a code, or nothing for CKR_OK.
template <class Body>
CK_RV guarded(const Body& body) noexcept {
    try {
        clear_last_error();
        if constexpr (std::is_void_v<decltype(body())>) {
            body();
            return CKR_OK;
        } else {
            return body();
        }
    } catch (...) {
        return remember_failure(std::current_exception());
    }
}

} // namespace clhsm::pkcs11
