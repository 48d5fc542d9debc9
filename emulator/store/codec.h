// Whole values as fields: what members and administrators send, and the newer parts of records and backups.
#pragma once

#include "emulator/objects/attributes.h"
#include "emulator/store/fields.h"

#include <map>
#include <set>
#include <tuple>

// Names all of a structure's members, in their order. It no longer compiles when the structure gains one.
#define CLHSM_FIELDS(Type, ...) \
    template <class Self> \
    requires std::is_same_v<std::remove_const_t<Self>, Type> \
    auto fields_of(Self& self) { \
        auto& [__VA_ARGS__] = self; \
        return std::tie(__VA_ARGS__); \
    }

namespace clhsm::emulator {

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Parameters>
inline constexpr bool is_a<Template<Parameters...>, Template> = true;

template <class T>
void write_value(FieldWriter& fields, const T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
        fields.number(static_cast<std::uint64_t>(value));
    } else if constexpr (std::is_same_v<T, std::string>) {
        fields.text(value);
    } else if constexpr (std::is_convertible_v<T, ByteView>) {
        fields.bytes(value);
    } else if constexpr (std::is_same_v<T, Attributes>) {
        fields.bytes(value.encoded());
    } else if constexpr (is_a<T, std::optional>) {
        fields.number(value ? 1 : 0);
        if (value) write_value(fields, *value);
    } else if constexpr (is_a<T, std::vector> || is_a<T, std::set> || is_a<T, std::map>) {
        fields.number(value.size());
        for (const auto& member : value) write_value(fields, member);
    } else if constexpr (is_a<T, std::tuple> || is_a<T, std::pair>) {
        std::apply([&](const auto&... members) { (write_value(fields, members), ...); }, value);
    } else {
        write_value(fields, fields_of(value));
    }
}

// An enumeration needs a last_of() beside it. A ByteView points into what is being read.
template <class T>
void read_value(FieldReader& fields, T& value) {
    if constexpr (std::is_enum_v<T>) {
        value = static_cast<T>(fields.number_up_to(static_cast<std::uint64_t>(last_of(T()))));
    } else if constexpr (std::is_integral_v<T>) {
        value = static_cast<T>(fields.number_up_to(std::numeric_limits<T>::max()));
    } else if constexpr (std::is_same_v<T, ByteView>) {
        value = fields.view();
    } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, Bytes> || std::is_same_v<T, Secret>) {
        const ByteView bytes = fields.view();
        value.assign(bytes.begin(), bytes.end());
    } else if constexpr (std::is_convertible_v<T, ByteView>) {
        fields.fill(value);
    } else if constexpr (std::is_same_v<T, Attributes>) {
        std::optional<Attributes> decoded = Attributes::decode(to_secret(fields.view()));
        fields.require(decoded.has_value());
        if (decoded) value = std::move(*decoded);
    } else if constexpr (is_a<T, std::optional>) {
        if (fields.number_up_to(1) == 1) read_value(fields, value.emplace(typename T::value_type()));
    } else if constexpr (is_a<T, std::vector> || is_a<T, std::set>) {
        for (std::uint64_t left = fields.count(); left > 0 && fields.is_sound(); left--) {
            typename T::value_type member{};
            read_value(fields, member);
            value.insert(value.end(), std::move(member));
        }
    } else if constexpr (is_a<T, std::map>) {
        std::vector<std::pair<typename T::key_type, typename T::mapped_type>> members;
        read_value(fields, members);
        value.insert(members.begin(), members.end());
    } else if constexpr (is_a<T, std::tuple> || is_a<T, std::pair>) {
        std::apply([&](auto&... members) { (read_value(fields, members), ...); }, value);
    } else {
        auto members = fields_of(value);
        read_value(fields, members);
    }
}

template <class... Values>
std::string encoded(const Values&... values) {
    FieldWriter fields;
    (write_value(fields, values), ...);
    return std::string(text_of(fields.result()));
}

// Throws unless the bytes are just one such value.
template <class T>
T decoded(ByteView bytes) {
    FieldReader fields(bytes);
    T value{};
    read_value(fields, value);
    require(fields.was_whole(), CKR_ARGUMENTS_BAD, "the message is malformed, or from another version of clhsm");
    return value;
}

} // namespace clhsm::emulator
