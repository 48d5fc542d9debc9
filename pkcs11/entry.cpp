#include "pkcs11/entry.h"

#include "emulator/dialect.h"
#include "emulator/objects/rules.h"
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

Attributes read_attributes(const void* start, CK_ULONG count, bool is_nested) {
    emulator::require(count <= max_template_size, CKR_ARGUMENTS_BAD, "a template has at most 256 attributes");
    Attributes result;
    for (const CK_ATTRIBUTE& attribute : array_of(static_cast<const CK_ATTRIBUTE*>(start), count)) {
        const auto refuse = [&](const char* why) {
            throw Error(CKR_ATTRIBUTE_VALUE_INVALID, emulator::describe_attribute(attribute.type) + why);
        };
        if (attribute.pValue == nullptr && attribute.ulValueLen != 0) refuse(" has a length but no pointer");
        if (attribute.ulValueLen >
            (attribute.type == CKA_VALUE ? emulator::max_value_size : emulator::max_attribute_size))
            refuse(" is too long: CKA_VALUE has at most 1 MiB, and others 65,536 bytes");
        if (!emulator::holds_template(attribute.type)) {
            emulator::add_canonical(result, attribute.type,
                                    {static_cast<const std::uint8_t*>(attribute.pValue), attribute.ulValueLen});
            continue;
        }
        if (is_nested || attribute.ulValueLen % sizeof attribute != 0 ||
            reinterpret_cast<std::uintptr_t>(attribute.pValue) % alignof(CK_ATTRIBUTE) != 0)
            refuse(" must be an array of attributes, with no template among them");
        result.agree_on(attribute.type,
                        read_attributes(attribute.pValue, attribute.ulValueLen / sizeof attribute, true).encoded());
    }
    return result;
}

} // namespace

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
    return read_attributes(attributes, count, false);
}

} // namespace clhsm::pkcs11
