// Hex, numbers and other small conversions between bytes and text.
#pragma once

#include "support/bytes.h"
#include "support/unicode.h"

#include <bit>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string>

namespace clhsm {

inline std::string to_hex(ByteView bytes) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string text(2 * bytes.size(), '0');
    for (std::size_t i = 0; i < bytes.size(); i++) {
        text[2 * i] = digits[bytes[i] >> 4];
        text[2 * i + 1] = digits[bytes[i] & 15];
    }
    return text;
}

// The value of a hex digit in either case, or -1. It has no branch or table, since keys pass through it.
inline int hex_digit(char character) {
    const int code = static_cast<unsigned char>(character);
    const int digit = code - '0';
    const int letter = (code | 0x20) - 'a';
    const int is_digit = ~((digit | (9 - digit)) >> 8);
    const int is_letter = ~((letter | (5 - letter)) >> 8);
    return (digit & is_digit) | ((letter + 10) & is_letter) | ~(is_digit | is_letter);
}

// The same for eight digits at once, which give four bytes. False if any is no digit.
inline bool read_eight_hex_digits(const char* digits, std::uint8_t* bytes) {
    static_assert(std::endian::native == std::endian::little);
    constexpr std::uint64_t each = 0x0101010101010101;
    std::uint64_t word = 0;
    std::memcpy(&word, digits, sizeof word);
    // A byte's top bit is set if it is in that range. Only a byte that is not ASCII can carry into the next.
    const auto within = [](std::uint64_t codes, unsigned first, unsigned last) {
        return (codes + each * (0x80 - first)) & ~(codes + each * (0x7f - last)) & each * 0x80;
    };
    const std::uint64_t letters = within(word | each * 0x20, 'a', 'f');
    std::uint64_t packed = (word & each * 15) + (letters >> 7) * 9;
    packed = (packed << 4 | packed >> 8) & 0x00ff00ff00ff00ff;
    packed = (packed | packed >> 8) & 0x0000ffff0000ffff;
    packed |= packed >> 16;
    std::memcpy(bytes, &packed, 4);
    return ((within(word, '0', '9') | letters) & ~word) == each * 0x80;
}

template <class Container = Bytes>
std::optional<Container> parse_hex(std::string_view text) {
    if (text.size() % 2 != 0) return std::nullopt;
    Container bytes(text.size() / 2);
    int all = 0;
    std::size_t i = 0;
    for (; i + 4 <= bytes.size(); i += 4) all |= int{read_eight_hex_digits(&text[2 * i], &bytes[i])} - 1;
    for (; i < bytes.size(); i++) {
        const int high = hex_digit(text[2 * i]);
        const int low = hex_digit(text[2 * i + 1]);
        all |= high | low;
        bytes[i] = static_cast<std::uint8_t>(high * 16 + low);
    }
    if (all < 0) return std::nullopt;
    return bytes;
}

// For hex that stands in the source.
inline Bytes hex(std::string_view literal) { return parse_hex(literal).value(); }

// Decimal digits and nothing else.
inline std::optional<std::size_t> parse_number(std::string_view text) {
    std::size_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
    return number;
}

// Removes the text up to the first separator, or all of it if there is none, and returns that text.
inline std::string_view take_until(std::string_view& text, char separator) {
    const std::string_view head = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(text.size(), head.size() + 1));
    return head;
}

// Adds to a list in text, with the separator between its items.
inline void append_item(std::string& list, std::string_view separator, std::string_view item) {
    list.append(list.empty() ? std::string_view() : separator).append(item);
}

inline std::string_view trim(std::string_view text) {
    constexpr std::string_view unwanted = " \t\r\n";
    const std::size_t first = text.find_first_not_of(unwanted);
    if (first == std::string_view::npos) return {};
    return text.substr(first, text.find_last_not_of(unwanted) - first + 1);
}

// Users' text, made safe to show on one line of a terminal or a log.
inline std::string printable(std::string_view text) {
    std::string shown;
    while (!text.empty()) {
        const std::string_view start = text;
        const bool is_safe = is_printable(take_utf8(text).value_or(0));
        for (const char byte : start.substr(0, start.size() - text.size())) {
            if (is_safe) {
                shown += byte;
            } else {
                shown.append("\\x").append(to_hex(bytes_of_value(byte)));
            }
        }
    }
    return shown;
}

// Rounded to a whole number, in groups of three digits.
inline std::string with_commas(double number) {
    std::string digits = std::to_string(std::llround(number));
    for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
    return digits;
}

// Every byte of it, for a URI.
inline std::string percent_encoded(std::string_view text) {
    std::string encoded;
    for (const char byte : text) encoded.append("%").append(to_hex(bytes_of_value(byte)));
    return encoded;
}

inline std::string in_quotes(std::string_view text) { return "'" + printable(text) + "'"; }

// In UTF-8.
inline std::size_t characters_in(std::string_view text) {
    return static_cast<std::size_t>(std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; }));
}

// Empty if the variable is unset, or if the process gained privileges and must not trust its environment.
inline std::string_view environment(const char* name) {
    const char* text = secure_getenv(name);
    return text == nullptr ? "" : text;
}

} // namespace clhsm
