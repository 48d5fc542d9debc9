// What every entry point shares: finding the HSM, and turning errors into codes.
#pragma once

#include "emulator/hsm.h"
#include "pkcs11/arguments.h"
#include "pkcs11/functions.h"

namespace clhsm::pkcs11 {

using emulator::Hsm;
using emulator::Session;
using emulator::Use;

// These two keep the reason for last_error. Call the second only in a catch block.
CK_RV remember(CK_RV code, const char* why) noexcept;
CK_RV code_for_current_exception() noexcept;
const char* last_error() noexcept;
void clear_last_error() noexcept;

// Throws CKR_CRYPTOKI_NOT_INITIALIZED. Holding the pointer keeps the HSM alive through a C_Finalize. The module
// defines this in lifecycle.cpp, and clhsmd for the client that a thread is serving.
std::shared_ptr<Hsm> current_hsm();

// No exception crosses the ABI. `body` returns a code, or nothing for CKR_OK.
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
        return code_for_current_exception();
    }
}

template <class Body>
CK_RV with_hsm(const Body& body) noexcept {
    return guarded([&] {
        const std::shared_ptr<Hsm> hsm = current_hsm();
        const host::ErrorQueueScope errors;
        return body(*hsm);
    });
}

template <class Body>
CK_RV with_session(CK_SESSION_HANDLE handle, const Body& body) noexcept {
    return with_hsm([&](Hsm& hsm) { return body(hsm, *hsm.session(handle)); });
}

Attributes read_template(const CK_ATTRIBUTE* attributes, CK_ULONG count);

// The Luna firmware whose behaviour the module follows, which Luna's clients check before they use a feature.
constexpr std::array<CK_BYTE, 3> firmware{7, 7, 2};

} // namespace clhsm::pkcs11
