#pragma once

#include "emulator/calls/dialect.h"

#include <exception>

namespace clhsm::pkcs11::embedded {

struct Failure {
    CK_RV code = CKR_OK;
    const char* reason = ""; // which lives as long as the exception
};

// What an embedded function has thrown, as its caller is to hear of it. With no exception the code is CKR_OK.
Failure failure_of(const std::exception_ptr& thrown, const emulator::Dialect& dialect) noexcept;

} // namespace clhsm::pkcs11::embedded
