#pragma once

#include "emulator/error.h"
#include "support/bytes.h"

#include <optional>

namespace clhsm::emulator {

constexpr std::size_t max_attribute_size = 65536;
constexpr std::size_t max_value_size = std::size_t{1} << 20; // CKA_VALUE's
constexpr std::size_t ouid_size = 12;

constexpr std::size_t max_size_of(CK_ATTRIBUTE_TYPE type) {
    return type == CKA_VALUE ? max_value_size : max_attribute_size;
}

// The module's own, which no template can name.
// True of a hidden key that was derived or unwrapped, so that a caller can make another of the same value.
constexpr CK_ATTRIBUTE_TYPE repeatable_attribute = 0x80434C02;
constexpr CK_ATTRIBUTE_TYPE duties_attribute = 0x80434C03;
// The Ledger of a key whose uses are counted.
constexpr CK_ATTRIBUTE_TYPE ledger_attribute = 0x80434C05;

// A template, or all that an object holds. Values are as PKCS#11 passes them, but a template within one is encoded.
//
// They lie in one buffer, just as they are stored, so that reading a large store allocates little. Any change makes
// earlier views invalid.
class Attributes {
public:
    struct Entry {
        CK_ATTRIBUTE_TYPE type;
        ByteView value;
    };

    class Iterator {
    public:
        explicit Iterator(const std::uint8_t* at) : at_(at) {}
        Entry operator*() const {
            Header header{};
            std::memcpy(&header, at_, sizeof header);
            return {header.type, {at_ + sizeof header, header.size}};
        }
        Iterator& operator++() {
            at_ += sizeof(Header) + (**this).value.size();
            return *this;
        }
        bool operator==(const Iterator&) const = default;

    private:
        const std::uint8_t* at_;
    };

    // Takes attributes in the order of their types, which saves rebuilding the buffer for each.
    class Builder {
    public:
        Builder() { encoded_.reserve(512); }
        void add(CK_ATTRIBUTE_TYPE type, ByteView value);
        Attributes finish() &&;

    private:
        Secret encoded_;
    };

    // In the order of their types.
    Iterator begin() const { return Iterator(encoded_.data()); }
    Iterator end() const { return Iterator(encoded_.data() + encoded_.size()); }
    bool empty() const { return encoded_.empty(); }

    bool has(CK_ATTRIBUTE_TYPE type) const { return find(type).has_value(); }
    std::optional<ByteView> find(CK_ATTRIBUTE_TYPE type) const;

    // These throw CKR_TEMPLATE_INCOMPLETE if the attribute is absent.
    ByteView bytes(CK_ATTRIBUTE_TYPE type) const;
    CK_ULONG number(CK_ATTRIBUTE_TYPE type) const;
    // These give false, nothing or an empty template if it is absent.
    bool flag(CK_ATTRIBUTE_TYPE type) const;
    ByteView bytes_or_none(CK_ATTRIBUTE_TYPE type) const { return find(type).value_or(ByteView()); }
    Attributes nested(CK_ATTRIBUTE_TYPE type) const;

    void set(CK_ATTRIBUTE_TYPE type, ByteView value);
    void set_number(CK_ATTRIBUTE_TYPE type, CK_ULONG value) { set(type, bytes_of_value(value)); }
    void set_flag(CK_ATTRIBUTE_TYPE type, bool value) { set(type, bytes_of_value(static_cast<CK_BBOOL>(value))); }
    // Sets it, and throws CKR_TEMPLATE_INCONSISTENT if it already has another value.
    void agree_on(CK_ATTRIBUTE_TYPE type, ByteView value);
    void erase(CK_ATTRIBUTE_TYPE type);

    // For each attribute, its type and length as 32-bit little-endian numbers, and its value.
    ByteView encoded() const { return encoded_; }
    // Nothing if they are malformed.
    static std::optional<Attributes> decode(Secret encoded);

    bool operator==(const Attributes&) const = default;

private:
    struct Header {
        std::uint32_t type;
        std::uint32_t size;
    };

    // The offset and size of the type's entry, or where it belongs and 0.
    std::pair<std::size_t, std::size_t> locate(CK_ATTRIBUTE_TYPE type) const;

    Secret encoded_;
};

constexpr bool holds_template(CK_ATTRIBUTE_TYPE type) {
    return type == CKA_WRAP_TEMPLATE || type == CKA_UNWRAP_TEMPLATE || type == CKA_DERIVE_TEMPLATE ||
           type == CKA_ENCAPSULATE_TEMPLATE || type == CKA_DECAPSULATE_TEMPLATE;
}

// For messages.
std::string describe_attribute(CK_ATTRIBUTE_TYPE type);

} // namespace clhsm::emulator
