// Reading a caller's arguments and filling its buffers, as the module and its plug-in both must.
#pragma once

#include "emulator/calls/buffers.h"
#include "emulator/objects/attributes.h"

#include <functional>
#include <utility>

namespace clhsm::pkcs11 {

using emulator::array_of;
using emulator::Attributes;
using emulator::Error;
using emulator::output_room;
using emulator::required;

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

// The standard wants 32 blank-padded bytes, but many callers pass a shorter C string.
ByteView read_label(const CK_UTF8CHAR& first);
std::string_view function_name(const CK_UTF8CHAR* name);

constexpr std::size_t max_seed_size = 65536;
inline ByteView read_seed(const CK_BYTE* seed, CK_ULONG size) {
    emulator::require(size <= max_seed_size, CKR_ARGUMENTS_BAD, "a seed has at most 65,536 bytes");
    return array_of(seed, size);
}

constexpr std::size_t max_listed_objects = 2048;
inline std::span<CK_OBJECT_HANDLE> listed_objects(CK_OBJECT_HANDLE* objects, CK_ULONG count) {
    emulator::require(count <= max_listed_objects, CKR_ARGUMENTS_BAD, "one call takes at most 2,048 objects");
    return array_of(objects, count);
}

// These throw unless the pointers may be followed: the attributes', and then those of the ones within one of them.
std::span<const CK_ATTRIBUTE> checked_template(const CK_ATTRIBUTE* attributes, CK_ULONG count, bool is_nested = false);
std::span<const CK_ATTRIBUTE> nested_template(const CK_ATTRIBUTE& attribute);
inline ByteView value_of(const CK_ATTRIBUTE& attribute) {
    return {static_cast<const std::uint8_t*>(attribute.pValue), attribute.ulValueLen};
}

// C_GetAttributeValue's work.
CK_RV give_attributes(const Attributes& object, std::span<CK_ATTRIBUTE> wanted,
                      const std::function<bool(CK_ATTRIBUTE_TYPE)>& is_hidden);

} // namespace clhsm::pkcs11
