#include "pkcs11/entry.h"

#include "emulator/calls/origin.h"
#include "emulator/objects/rules.h"
#include "host/error.h"

namespace clhsm::pkcs11 {
namespace {

// An array, so that the module leaves no destructor on the host's threads.
thread_local std::array<char, 1536> reason;

Attributes read_attributes(std::span<const CK_ATTRIBUTE> checked) {
    Attributes result;
    for (const CK_ATTRIBUTE& attribute : checked) {
        if (emulator::holds_template(attribute.type)) {
            result.agree_on(attribute.type, read_attributes(nested_template(attribute)).encoded());
        } else {
            emulator::add_canonical(result, attribute.type, value_of(attribute));
        }
    }
    return result;
}

} // namespace

CK_RV remember(CK_RV code, const char* why) noexcept {
    reason[std::string_view(why).copy(reason.data(), reason.size() - 1)] = '\0';
    host::log_if_enabled(reason.data());
    return code;
}

const char* last_error() noexcept { return reason.data(); }
void clear_last_error() noexcept { reason[0] = '\0'; }

CK_RV code_for_current_exception() noexcept {
    try {
        throw;
    } catch (const Error& error) {
        const bool is_luna_code = error.code() == CKR_CURVE_NOT_SUPPORTED && emulator::is_loaded_as_luna();
        return remember(is_luna_code ? CKR_ECC_UNKNOWN_CURVE : error.code(), error.what());
    } catch (const host::DeviceError& error) {
        return remember(CKR_DEVICE_ERROR, error.what());
    } catch (const std::bad_alloc&) {
        return remember(CKR_HOST_MEMORY, "out of memory");
    } catch (const std::exception& error) {
        return remember(CKR_GENERAL_ERROR, error.what());
    } catch (...) {
        return remember(CKR_GENERAL_ERROR, "an unknown failure");
    }
}

Attributes read_template(const CK_ATTRIBUTE* attributes, CK_ULONG count) {
    return read_attributes(checked_template(attributes, count));
}

} // namespace clhsm::pkcs11
