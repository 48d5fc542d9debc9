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

void Attributes::Builder::add(CK_ATTRIBUTE_TYPE type, ByteView value) {
    append(encoded_,
           bytes_of_value(Header{static_cast<std::uint32_t>(type), static_cast<std::uint32_t>(value.size())}));
    append(encoded_, value);
}

Attributes Attributes::Builder::finish() && { return decode(std::move(encoded_)).value(); }

std::pair<std::size_t, std::size_t> Attributes::locate(CK_ATTRIBUTE_TYPE type) const {
    std::size_t offset = 0;
    for (const Entry entry : *this) {
        if (entry.type >= type) return {offset, entry.type == type ? sizeof(Header) + entry.value.size() : 0};
        offset += sizeof(Header) + entry.value.size();
    }
    return {offset, 0};
}

std::optional<ByteView> Attributes::find(CK_ATTRIBUTE_TYPE type) const {
    const auto [offset, size] = locate(type);
    if (size == 0) return std::nullopt;
    return encoded().subspan(offset + sizeof(Header), size - sizeof(Header));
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

Attributes Attributes::nested(CK_ATTRIBUTE_TYPE type) const {
    std::optional<Attributes> inner = decode(to_secret(bytes_or_none(type)));
    if (!inner) throw Error(CKR_ATTRIBUTE_VALUE_INVALID, describe_attribute(type) + " is no template");
    return std::move(*inner);
}

// The value may be a view of this very buffer, so the result is built apart from it.
void Attributes::set(CK_ATTRIBUTE_TYPE type, ByteView value) {
    if (type > UINT32_MAX) throw Error(CKR_ATTRIBUTE_TYPE_INVALID, "there is no " + describe_attribute(type));
    const Header header{static_cast<std::uint32_t>(type), static_cast<std::uint32_t>(value.size())};
    const auto [offset, size] = locate(type);
    encoded_ = join<Secret>({encoded().first(offset), bytes_of_value(header), value, encoded().subspan(offset + size)});
}

void Attributes::agree_on(CK_ATTRIBUTE_TYPE type, ByteView value) {
    if (const auto present = find(type); present && !same_bytes(*present, value))
        throw Error(CKR_TEMPLATE_INCONSISTENT,
                    describe_attribute(type) + " contradicts the mechanism or another attribute");
    set(type, value);
}

void Attributes::erase(CK_ATTRIBUTE_TYPE type) {
    const auto [offset, size] = locate(type);
    if (size != 0) encoded_ = join<Secret>({encoded().first(offset), encoded().subspan(offset + size)});
}

std::optional<Attributes> Attributes::decode(Secret encoded) {
    std::optional<std::uint32_t> previous;
    for (ByteView rest = encoded; !rest.empty();) {
        Header header{};
        if (rest.size() < sizeof header) return std::nullopt;
        std::memcpy(&header, rest.data(), sizeof header);
        if (header.size > rest.size() - sizeof header || previous >= header.type) return std::nullopt;
        previous = header.type;
        rest = rest.subspan(sizeof header + header.size);
    }
    Attributes attributes;
    attributes.encoded_ = std::move(encoded);
    return attributes;
}

} // namespace clhsm::emulator
