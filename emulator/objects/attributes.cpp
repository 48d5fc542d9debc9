#include "emulator/objects/attributes.h"

#include <array>
#include <bit>
#include <charconv>

namespace clhsm::emulator {

// Values are stored as the ABI has them. Another ABI would need them converted to keep stores portable.
static_assert(sizeof(CK_ULONG) == 8 && std::endian::native == std::endian::little);

std::string describe_attribute(CK_ATTRIBUTE_TYPE type) {
    std::array<char, 16> digits{};
    const auto written = std::to_chars(digits.data(), digits.data() + digits.size(), type, 16);
    return "attribute 0x" + std::string(digits.data(), written.ptr);
}

std::optional<ByteView> Attributes::find(CK_ATTRIBUTE_TYPE type) const {
    const auto found = values_.find(type);
    if (found == values_.end()) return std::nullopt;
    return ByteView(found->second);
}

ByteView Attributes::bytes(CK_ATTRIBUTE_TYPE type) const {
    const auto value = find(type);
    if (!value) throw Error(CKR_TEMPLATE_INCOMPLETE, describe_attribute(type) + " is needed");
    return *value;
}

CK_ULONG Attributes::number(CK_ATTRIBUTE_TYPE type) const {
    const ByteView value = bytes(type);
    CK_ULONG number = 0;
    if (value.size() != sizeof number)
        throw Error(CKR_ATTRIBUTE_VALUE_INVALID, describe_attribute(type) + " is no CK_ULONG");
    std::memcpy(&number, value.data(), sizeof number);
    return number;
}

bool Attributes::flag(CK_ATTRIBUTE_TYPE type) const {
    const auto value = find(type);
    return value && value->size() == 1 && value->front() != CK_FALSE;
}

void Attributes::agree_on(CK_ATTRIBUTE_TYPE type, ByteView value) {
    if (const auto present = find(type); present && !same_bytes(*present, value))
        throw Error(CKR_TEMPLATE_INCONSISTENT,
                    describe_attribute(type) + " contradicts the mechanism or another attribute");
    set(type, value);
}

Secret Attributes::encode() const {
    Secret encoded;
    for (const auto& [type, value] : values_) {
        const std::array<CK_ULONG, 2> header{type, value.size()};
        append(encoded, bytes_of_value(header));
        append(encoded, value);
    }
    return encoded;
}

bool Attributes::decode(ByteView encoded) {
    while (!encoded.empty()) {
        std::array<CK_ULONG, 2> header{};
        if (encoded.size() < sizeof header) return false;
        std::memcpy(header.data(), encoded.data(), sizeof header);
        encoded = encoded.subspan(sizeof header);
        const auto [type, size] = header;
        if (size > encoded.size() || has(type)) return false;
        set(type, encoded.first(size));
        encoded = encoded.subspan(size);
    }
    return true;
}

} // namespace clhsm::emulator
