// What C_Initialize has set up in this process.
#pragma once

#include "emulator/hsm.h"
#include "pkcs11/functions.h"
#include "pkcs11/module/entry.h"

namespace clhsm::pkcs11 {

// Throws CKR_CRYPTOKI_NOT_INITIALIZED. Holding the pointer keeps the HSM alive through a C_Finalize.
std::shared_ptr<emulator::Hsm> current_hsm();
extern const Functions functions_in_process;

// For the start of a call: those, or the plug-in's while the module is a client. It clears the last error.
const Functions& served() noexcept;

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
