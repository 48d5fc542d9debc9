#pragma once

#include "emulator/error.h"
#include "support/bytes.h"

#include <map>
#include <optional>

namespace clhsm::emulator {

constexpr std::size_t max_attribute_size = 65536;

// A template, or all that an object holds. Values are as PKCS#11 passes them.
class Attributes {
public:
    using Map = std::map<CK_ATTRIBUTE_TYPE, Secret>;

    const Map& all() const { return values_; }
    bool has(CK_ATTRIBUTE_TYPE type) const { return values_.contains(type); }
    std::optional<ByteView> find(CK_ATTRIBUTE_TYPE type) const;

    // These throw CKR_TEMPLATE_INCOMPLETE if the attribute is absent.
    ByteView bytes(CK_ATTRIBUTE_TYPE type) const;
    CK_ULONG number(CK_ATTRIBUTE_TYPE type) const;
    // False if it is absent.
    bool flag(CK_ATTRIBUTE_TYPE type) const;

    void set(CK_ATTRIBUTE_TYPE type, ByteView value) { values_[type] = to_secret(value); }
    void set_number(CK_ATTRIBUTE_TYPE type, CK_ULONG value) { set(type, bytes_of_value(value)); }
    void set_flag(CK_ATTRIBUTE_TYPE type, bool value) {
        values_[type] = {value ? CK_BBOOL{CK_TRUE} : CK_BBOOL{CK_FALSE}};
    }
    // Sets it, and throws CKR_TEMPLATE_INCONSISTENT if it already has another value.
    void agree_on(CK_ATTRIBUTE_TYPE type, ByteView value);
    void erase(CK_ATTRIBUTE_TYPE type) { values_.erase(type); }

    // The form in the store: for each attribute, its type and length as 64-bit little-endian numbers, and its value.
    Secret encode() const;
    // Adds encoded attributes. False if they are malformed.
    bool decode(ByteView encoded);

private:
    Map values_;
};

// For messages.
std::string describe_attribute(CK_ATTRIBUTE_TYPE type);

} // namespace clhsm::emulator
