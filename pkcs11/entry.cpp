#include "pkcs11/entry.h"

#include "host/error.h"

namespace clhsm::pkcs11 {
namespace {

constexpr std::size_t max_template_size = 256;

// An array, so that the module leaves no destructor on the host's threads.
thread_local std::array<char, 1536> reason;

CK_RV remember(CK_RV code, std::string_view text) noexcept {
    reason[text.copy(reason.data(), reason.size() - 1)] = '\0';
    host::log_if_enabled(reason.data());
    return code;
}

} // namespace

const char* last_error() noexcept { return reason.data(); }
void clear_last_error() noexcept { reason[0] = '\0'; }

CK_RV code_for_current_exception() noexcept {
    try {
        throw;
    } catch (const Error& error) {
        return remember(error.code(), error.what());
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
    emulator::require(count <= max_template_size, CKR_ARGUMENTS_BAD, "a template has at most 256 attributes");
    Attributes result;
    for (const CK_ATTRIBUTE& attribute : array_of(attributes, count)) {
        if ((attribute.pValue == nullptr && attribute.ulValueLen != 0) ||
            attribute.ulValueLen > emulator::max_attribute_size)
            throw Error(CKR_ATTRIBUTE_VALUE_INVALID,
                        emulator::describe_attribute(attribute.type) + " has no pointer, or over 65,536 bytes");
        result.agree_on(attribute.type, {static_cast<const std::uint8_t*>(attribute.pValue), attribute.ulValueLen});
    }
    return result;
}

} // namespace clhsm::pkcs11
