#include "cli/input/encodings.h"

#include "cli/input/input.h"

#include <openssl/evp.h>

namespace clhsm::cli {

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

std::optional<std::size_t> parse_decimal_or_hex(std::string_view text) {
    if (!text.starts_with("0x") && !text.starts_with("0X")) return parse_number(text);
    std::size_t number = 0;
    const auto [end, error] = std::from_chars(text.data() + 2, text.data() + text.size(), number, 16);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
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

void refuse_encrypted() {
    throw std::runtime_error("the key is encrypted; pipe it in from `openssl pkey -in FILE`, with - as the file");
}

std::vector<PemBlock> read_pem(std::string_view text) {
    constexpr std::string_view begin = "-----BEGIN";
    constexpr std::string_view dashes = "-----";
    std::vector<PemBlock> blocks;
    for (std::size_t at = text.find(begin); at != std::string_view::npos; at = text.find(begin)) {
        text.remove_prefix(at + begin.size());
        const std::size_t label_end = text.find(dashes);
        const std::size_t end = text.find("-----END");
        if (end == std::string_view::npos || end < label_end + dashes.size())
            throw std::runtime_error("the PEM block is cut short");
        if (text.substr(0, end).find(",ENCRYPTED") != std::string_view::npos) refuse_encrypted();
        std::optional<Secret> der = decode_base64(text.substr(0, end).substr(label_end + dashes.size()));
        if (!der) throw std::runtime_error("the PEM block is damaged");
        blocks.push_back({trim(text.substr(0, label_end)), std::move(*der)});
    }
    return blocks;
}

} // namespace clhsm::cli
