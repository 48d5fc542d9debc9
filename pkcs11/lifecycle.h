// What C_Initialize has set up in this process.
#pragma once

#include "pkcs11/entry.h"

namespace clhsm::pkcs11 {

// The plug-in's while the module is a client, and otherwise the embedded ones.
const Functions& active_functions() noexcept;

// Throws CKR_CRYPTOKI_NOT_INITIALIZED.
void require_initialized();

// For functions whose answer is always the same, once the module is initialised.
inline CK_RV answer(CK_RV code) noexcept {
    return guarded([&] {
        require_initialized();
        return code;
    });
}

// Loads the plug-in, for good. Throws if it is not there.
const Transport& load_transport();

extern const CLHSM_BATCH_FUNCTIONS batch_functions;

} // namespace clhsm::pkcs11
