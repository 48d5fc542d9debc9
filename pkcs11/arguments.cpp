#include "pkcs11/arguments.h"

namespace clhsm::pkcs11 {
namespace {

CK_RV give_bytes(ByteView bytes, CK_ATTRIBUTE& wanted) {
    const CK_ULONG room = std::exchange(wanted.ulValueLen, CK_UNAVAILABLE_INFORMATION);
    if (wanted.pValue != nullptr) {
        if (room < bytes.size()) return CKR_BUFFER_TOO_SMALL;
        std::copy(bytes.begin(), bytes.end(), static_cast<std::uint8_t*>(wanted.pValue));
    }
    wanted.ulValueLen = bytes.size();
    return CKR_OK;
}

// The caller's array receives the types, and each of its elements is filled as a request of its own would be.
CK_RV give_template(const Attributes& inner, CK_ATTRIBUTE& wanted) {
    std::vector<Attributes::Entry> entries;
    for (const Attributes::Entry entry : inner) entries.push_back(entry);
    const CK_ULONG room = std::exchange(wanted.ulValueLen, entries.size() * sizeof wanted);
    if (wanted.pValue == nullptr) return CKR_OK;
    if (room < wanted.ulValueLen) {
        wanted.ulValueLen = CK_UNAVAILABLE_INFORMATION;
        return CKR_BUFFER_TOO_SMALL;
    }
    const auto elements = array_of(static_cast<CK_ATTRIBUTE*>(wanted.pValue), entries.size());
    // Callers that name the types themselves have sized their buffers for that order.
    const bool is_named = std::is_permutation(entries.begin(), entries.end(), elements.begin(),
                                              [](const auto& a, const auto& b) { return a.type == b.type; });
    CK_RV result = CKR_OK;
    for (std::size_t i = 0; i < entries.size(); i++) {
        if (!is_named) elements[i].type = entries[i].type;
        if (const CK_RV code = give_bytes(inner.bytes(elements[i].type), elements[i]); code != CKR_OK) result = code;
    }
    return result;
}

CK_RV give_attribute(const Attributes& object, CK_ATTRIBUTE& wanted, bool is_hidden) {
    if (is_hidden || !object.has(wanted.type)) {
        wanted.ulValueLen = CK_UNAVAILABLE_INFORMATION;
        return is_hidden ? CKR_ATTRIBUTE_SENSITIVE : CKR_ATTRIBUTE_TYPE_INVALID;
    }
    if (emulator::holds_template(wanted.type)) return give_template(object.nested(wanted.type), wanted);
    return give_bytes(object.bytes(wanted.type), wanted);
}

} // namespace

ByteView read_label(const CK_UTF8CHAR& first) {
    const auto* text = reinterpret_cast<const char*>(&first);
    const std::string_view label(text, strnlen(text, sizeof CK_TOKEN_INFO::label));
    return bytes_of(label.substr(0, label.find_last_not_of(' ') + 1));
}

std::string_view function_name(const CK_UTF8CHAR* name) {
    constexpr std::size_t longer_than_any = 64;
    const auto* text = reinterpret_cast<const char*>(&required(name));
    return {text, strnlen(text, longer_than_any)};
}

std::span<const CK_ATTRIBUTE> checked_template(const CK_ATTRIBUTE* attributes, CK_ULONG count, bool is_nested) {
    emulator::require(count <= 256, CKR_ARGUMENTS_BAD, "a template has at most 256 attributes");
    for (const CK_ATTRIBUTE& attribute : array_of(attributes, count)) {
        const auto refuse = [&](const char* why) {
            throw Error(CKR_ATTRIBUTE_VALUE_INVALID, emulator::describe_attribute(attribute.type) + why);
        };
        if (attribute.pValue == nullptr && attribute.ulValueLen != 0) refuse(" has a length but no pointer");
        if (attribute.ulValueLen > emulator::max_size_of(attribute.type))
            refuse(" is too long: CKA_VALUE has at most 1 MiB, and others 65,536 bytes");
        if (emulator::holds_template(attribute.type) &&
            (is_nested || attribute.ulValueLen % sizeof attribute != 0 ||
             reinterpret_cast<std::uintptr_t>(attribute.pValue) % alignof(CK_ATTRIBUTE) != 0))
            refuse(" must be an array of attributes, with no template among them");
    }
    return {attributes, count};
}

std::span<const CK_ATTRIBUTE> nested_template(const CK_ATTRIBUTE& attribute) {
    return checked_template(static_cast<const CK_ATTRIBUTE*>(attribute.pValue), attribute.ulValueLen / sizeof attribute,
                            true);
}

CK_RV give_attributes(const Attributes& object, std::span<CK_ATTRIBUTE> wanted,
                      const std::function<bool(CK_ATTRIBUTE_TYPE)>& is_hidden) {
    CK_RV result = CKR_OK;
    for (CK_ATTRIBUTE& one : wanted) {
        // One that cannot be given does not stop the others.
        if (const CK_RV code = give_attribute(object, one, is_hidden(one.type)); result == CKR_OK) result = code;
    }
    return result;
}

} // namespace clhsm::pkcs11
