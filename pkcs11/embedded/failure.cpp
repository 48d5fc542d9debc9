#include "pkcs11/embedded/failure.h"

#include "host/error.h"

namespace clhsm::pkcs11::embedded {

Failure failure_of(const std::exception_ptr& thrown, const emulator::Dialect& dialect) noexcept try {
    if (thrown) std::rethrow_exception(thrown);
    return {};
} catch (const emulator::Error& error) {
    return {error.code() == CKR_CURVE_NOT_SUPPORTED ? dialect.unknown_curve : error.code(), error.what()};
} catch (const host::DeviceError& error) {
    return {CKR_DEVICE_ERROR, error.what()};
} catch (const std::bad_alloc&) {
    return {CKR_HOST_MEMORY, "out of memory"};
} catch (const std::exception& error) {
    return {CKR_GENERAL_ERROR, error.what()};
} catch (...) {
    return {CKR_GENERAL_ERROR, "an unknown failure"};
}

} // namespace clhsm::pkcs11::embedded
