// A caller's pointers. Each check here throws CKR_ARGUMENTS_BAD.
#pragma once

#include "emulator/error.h"
#include "support/bytes.h"

#include <optional>

namespace clhsm::emulator {

template <class T>
T& required(T* pointer) {
    if (pointer == nullptr) throw Error(CKR_ARGUMENTS_BAD, "a pointer that is needed is NULL");
    return *pointer;
}

// For what has been decoded from a pointer.
template <class T>
const T& required(const std::optional<T>& value) {
    return required(value ? &*value : nullptr);
}

template <class T>
std::span<T> array_of(T* start, CK_ULONG count) {
    require(start != nullptr || count == 0, CKR_ARGUMENTS_BAD, "an array has a length but no pointer");
    require(count <= PTRDIFF_MAX / sizeof(T), CKR_ARGUMENTS_BAD, "an array's length is impossible");
    return {start, count};
}

// The buffer of a call that returns bytes. It is empty if the caller only asks for their length.
inline ByteSpan output_room(CK_BYTE* output, const CK_ULONG* size) {
    const CK_ULONG& room = required(size);
    return output == nullptr ? ByteSpan() : ByteSpan(output, std::min<CK_ULONG>(room, PTRDIFF_MAX));
}

// These two are checked within an operation, because a failure must end it.
struct InputBuffer {
    const CK_BYTE* start = nullptr;
    CK_ULONG size = 0;

    ByteView checked() const { return array_of(start, size); }
};

struct OutputBuffer {
    CK_BYTE* start = nullptr;
    CK_ULONG* size = nullptr;

    // Nothing if the caller only asks for the length.
    std::optional<ByteSpan> checked() const {
        const ByteSpan room = output_room(start, size);
        return start != nullptr ? std::optional(room) : std::nullopt;
    }
};

} // namespace clhsm::emulator
