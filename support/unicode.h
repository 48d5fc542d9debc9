#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace clhsm {

// Removes and returns the first character. Nothing, and one byte removed, if it is not well-formed UTF-8.
inline std::optional<char32_t> take_utf8(std::string_view& text) {
    const auto first = static_cast<std::uint8_t>(text.front());
    text.remove_prefix(1);
    if (first < 0x80) return first;
    const std::size_t more = first >= 0xf0 ? 3 : first >= 0xe0 ? 2 : 1;
    if (first < 0xc2 || first > 0xf4 || text.size() < more) return std::nullopt;
    char32_t character = first & (0x3fU >> more);
    for (const char next : text.substr(0, more)) {
        if ((next & 0xc0) != 0x80) return std::nullopt;
        character = character << 6 | static_cast<char32_t>(next & 0x3f);
    }
    const char32_t least = more == 3 ? 0x10000 : more == 2 ? 0x800 : 0x80;
    if (character < least || character > 0x10ffff || (character >= 0xd800 && character < 0xe000)) return std::nullopt;
    text.remove_prefix(more);
    return character;
}

// False of the characters that end a line, drive a terminal or reorder what follows them.
inline bool is_printable(char32_t character) {
    const auto within = [&](char32_t first, char32_t last) { return character >= first && character <= last; };
    return !within(0, 0x1f) && !within(0x7f, 0x9f) && !within(0x2028, 0x202e) && !within(0x2066, 0x2069);
}

inline bool is_printable_utf8(std::string_view text) {
    while (!text.empty()) {
        if (!is_printable(take_utf8(text).value_or(0))) return false;
    }
    return true;
}

template <class Container>
void append_utf8(Container& text, char32_t character) {
    const auto add = [&](char32_t byte) { text.push_back(static_cast<typename Container::value_type>(byte)); };
    if (character < 0x80) return add(character);
    const unsigned more = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    add((0xff80U >> more & 0xff) | character >> 6 * more);
    for (unsigned left = more; left > 0; left--) add(0x80 | (character >> 6 * (left - 1) & 0x3f));
}

} // namespace clhsm
