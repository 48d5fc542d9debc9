#include "cli/input/encodings.h"

namespace clhsm::cli {

std::optional<std::size_t> parse_decimal_or_hex(std::string_view text) {
    if (!text.starts_with("0x") && !text.starts_with("0X")) return parse_number(text);
    std::size_t number = 0;
    const auto [end, error] = std::from_chars(text.data() + 2, text.data() + text.size(), number, 16);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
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
