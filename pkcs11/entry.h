// What every entry point shares: finding the HSM, checking pointers, and turning errors into codes.
#pragma once

#include "emulator/hsm.h"

namespace clhsm::pkcs11 {

using emulator::Attributes;
using emulator::Error;
using emulator::Hsm;
using emulator::Session;
using emulator::Use;

// Call only in a catch block. Keeps the reason for last_error.
CK_RV code_for_current_exception() noexcept;
const char* last_error() noexcept;
void clear_last_error() noexcept;

// Throws CKR_CRYPTOKI_NOT_INITIALIZED. Holding the pointer keeps the HSM alive through a C_Finalize.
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

// For functions whose answer is always the same, once the module is initialised.
inline CK_RV answer(CK_RV code) noexcept {
    return with_hsm([&](Hsm& /*hsm*/) { return code; });
}

// The rest throw CKR_ARGUMENTS_BAD.

template <class T>
T& required(T* pointer) {
    if (pointer == nullptr) throw Error(CKR_ARGUMENTS_BAD, "a pointer that is needed is NULL");
    return *pointer;
}

template <class T>
std::span<T> array_of(T* start, CK_ULONG count) {
    emulator::require(start != nullptr || count == 0, CKR_ARGUMENTS_BAD, "an array has a length but no pointer");
    emulator::require(count <= PTRDIFF_MAX / sizeof(T), CKR_ARGUMENTS_BAD, "an array's length is impossible");
    return {start, count};
}

// The buffer of a call that returns bytes. It is empty if the caller only asks for their length.
inline ByteSpan output_room(CK_BYTE* output, const CK_ULONG* size) {
    const CK_ULONG& room = required(size);
    return output == nullptr ? ByteSpan() : ByteSpan(output, std::min<CK_ULONG>(room, PTRDIFF_MAX));
}

Attributes read_template(const CK_ATTRIBUTE* attributes, CK_ULONG count);

// Returns a list by the convention of PKCS#11 section 5.2.
template <class T, class List>
CK_RV give_list(const List& list, T* output, CK_ULONG* count) {
    const CK_ULONG room = std::exchange(required(count), list.size());
    if (output == nullptr) return CKR_OK;
    if (room < list.size()) return CKR_BUFFER_TOO_SMALL;
    std::copy(list.begin(), list.end(), output);
    return CKR_OK;
}

// Fills one of the standard's blank-padded text fields.
inline void pad(std::span<CK_UTF8CHAR> field, std::string_view text) {
    std::fill(field.begin(), field.end(), ' ');
    std::copy_n(text.begin(), std::min(text.size(), field.size()), field.begin());
}

// The Luna firmware whose behaviour the module follows, which Luna's clients check before they use a feature.
constexpr std::array<CK_BYTE, 3> firmware{7, 7, 2};
constexpr CK_VERSION module_version{CLHSM_VERSION_MAJOR, CLHSM_VERSION_MINOR};

extern const CLHSM_BATCH_FUNCTIONS batch_functions;

} // namespace clhsm::pkcs11
