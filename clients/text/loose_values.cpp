#include "clients/text/loose_values.h"

#include <openssl/evp.h>

#include <array>

namespace clhsm {
namespace {

// With the no-break space, the zero-width space, a byte-order mark from joined files, and DOS's end of file.
constexpr std::array<std::string_view, 10> padding{" ", "\t",     "\r",     "\n",     ",",
                                                   ";", "\u00a0", "\u200b", "\ufeff", "\x1a"};
constexpr std::array<std::pair<std::string_view, std::string_view>, 5> quotes{
    {{"\"", "\""}, {"'", "'"}, {"`", "`"}, {"\u201c", "\u201d"}, {"\u2018", "\u2019"}}};

} // namespace

std::string_view bare_value(std::string_view text) {
    const auto is_plain = [](char c) { return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); };
    if (text.empty() || (is_plain(text.front()) && is_plain(text.back()))) return text;
    for (std::size_t before = SIZE_MAX; text.size() < before;) {
        before = text.size();
        for (const std::string_view unwanted : padding) {
            while (text.starts_with(unwanted)) text.remove_prefix(unwanted.size());
            while (text.ends_with(unwanted)) text.remove_suffix(unwanted.size());
        }
        for (const auto& [opening, closing] : quotes) {
            if (text.size() >= opening.size() + closing.size() && text.starts_with(opening) && text.ends_with(closing))
                text = text.substr(opening.size(), text.size() - opening.size() - closing.size());
        }
    }
    return text;
}

Secret without(std::string_view text, std::string_view unwanted) {
    Secret kept;
    std::copy_if(text.begin(), text.end(), std::back_inserter(kept),
                 [&](char c) { return unwanted.find(c) == std::string_view::npos; });
    return kept;
}

std::optional<Secret> decode_hex(std::string_view text, const char* needed) {
    Secret digits;
    while (!text.empty()) {
        const std::size_t end = std::min(text.find_first_of(" \t\r\n:,"), text.size());
        const std::string_view word = bare_value(text.substr(0, end));
        append(digits, bytes_of(word.substr(word.starts_with("0x") || word.starts_with("0X") ? 2 : 0)));
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    const bool is_hex =
        std::all_of(digits.begin(), digits.end(), [](std::uint8_t c) { return hex_digit(static_cast<char>(c)) >= 0; });
    if (is_hex && digits.size() % 2 != 0)
        throw std::runtime_error("the key has " + std::to_string(digits.size()) + " hex digits, and needs " + needed);
    return parse_hex<Secret>(text_of(digits));
}

std::optional<Bytes> bytes_of_line(std::string_view line) {
    if (std::optional<Bytes> bytes = parse_hex(line)) return bytes;
    try {
        const std::optional<Secret> bytes = decode_hex(line);
        return bytes ? std::optional(to_bytes(*bytes)) : std::nullopt;
    } catch (const std::runtime_error&) {
        return std::nullopt; // an odd number of digits
    }
}

std::optional<Secret> decode_base64(std::string_view text) {
    Secret encoded = without(text, " \t\r\n=");
    std::replace(encoded.begin(), encoded.end(), '-', '+');
    std::replace(encoded.begin(), encoded.end(), '_', '/');
    const std::size_t size = encoded.size() * 3 / 4;
    encoded.resize((encoded.size() + 3) / 4 * 4, 'A');
    Secret decoded(encoded.size());
    if (size == 0 || EVP_DecodeBlock(decoded.data(), encoded.data(), static_cast<int>(encoded.size())) < 0)
        return std::nullopt;
    decoded.resize(size);
    return decoded;
}

} // namespace clhsm
