#pragma once

#include <locale>
#include <optional>
#include <string_view>

namespace clhsm {

// Removes and returns the first character. Nothing, and one byte removed, if it is not well-formed UTF-8.
inline std::optional<char32_t> take_utf8(std::string_view& text) {
    struct Utf8 : std::codecvt<char32_t, char8_t, std::mbstate_t> {};
    const auto* start = reinterpret_cast<const char8_t*>(text.data());
    const char8_t* next = start + 1;
    char32_t character = *start;
    char32_t* end = &character + 1;
    std::mbstate_t state{};
    if (character >= 0x80) Utf8().in(state, start, start + text.size(), next, &character, end, end);
    text.remove_prefix(static_cast<std::size_t>(std::max<std::ptrdiff_t>(next - start, 1)));
    return end != &character ? std::optional(character) : std::nullopt;
}

// False of the characters that end a line, drive a terminal or reorder what follows them, and of surrogates.
inline bool is_printable(char32_t character) {
    const auto within = [&](char32_t first, char32_t last) { return character >= first && character <= last; };
    return !within(0, 0x1f) && !within(0x7f, 0x9f) && !within(0x2028, 0x202e) && !within(0x2066, 0x2069) &&
           !within(0xd800, 0xdfff);
}

inline bool is_printable_utf8(std::string_view text) {
    while (!text.empty()) {
        if (!is_printable(take_utf8(text).value_or(0))) return false;
    }
    return true;
}

} // namespace clhsm
