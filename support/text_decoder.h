#pragma once

#include "support/bytes.h"
#include "support/unicode.h"

namespace clhsm {

// Turns a stream into UTF-8 without a byte-order mark, piece by piece.
class TextDecoder {
public:
    // Call it with nothing at the end of the stream.
    void decode(ByteView piece, Secret& text);
    // True once the rest of the stream is known to need no decoding.
    bool is_plain() const { return encoding_ == Encoding::utf8; }

private:
    static constexpr char32_t replacement_character = 0xfffd;
    enum class Encoding { unknown, utf8, utf16_little, utf16_big };

    void detect();
    void decode_utf16(bool is_end, Secret& text);

    Encoding encoding_ = Encoding::unknown;
    Secret pending_;
};

// Every value here starts with an ASCII character, so UTF-16 shows even without its mark.
inline void TextDecoder::detect() {
    const std::string_view start = text_of(pending_);
    const bool has_two = start.size() >= 2;
    encoding_ = Encoding::utf8;
    if (start.starts_with("\xff\xfe") || (has_two && start[0] != 0 && start[1] == 0))
        encoding_ = Encoding::utf16_little;
    if (start.starts_with("\xfe\xff") || (has_two && start[0] == 0 && start[1] != 0)) encoding_ = Encoding::utf16_big;
    for (const std::string_view mark : {"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"}) {
        if (!start.starts_with(mark)) continue;
        pending_.erase(pending_.begin(), pending_.begin() + static_cast<std::ptrdiff_t>(mark.size()));
        return;
    }
}

inline void TextDecoder::decode(ByteView piece, Secret& text) {
    if (encoding_ == Encoding::utf8) return append(text, piece);
    append(pending_, piece);
    if (encoding_ == Encoding::unknown) {
        if (pending_.size() < 3 && !piece.empty()) return;
        detect();
    }
    if (encoding_ == Encoding::utf8) {
        append(text, pending_);
    } else {
        decode_utf16(piece.empty(), text);
    }
}

inline void TextDecoder::decode_utf16(bool is_end, Secret& text) {
    const std::size_t high = encoding_ == Encoding::utf16_big ? 0 : 1;
    const auto unit = [&](std::size_t at) {
        return static_cast<char32_t>(pending_[at + high] << 8 | pending_[at + 1 - high]);
    };
    std::size_t at = 0;
    for (; at + 2 <= pending_.size(); at += 2) {
        char32_t character = unit(at);
        const bool starts_pair = character >> 10 == 0xd800 >> 10;
        if (starts_pair && at + 4 > pending_.size() && !is_end) break;
        if (starts_pair && at + 4 <= pending_.size() && unit(at + 2) >> 10 == 0xdc00 >> 10) {
            at += 2;
            character = 0x10000 + ((character & 0x3ff) << 10 | (unit(at) & 0x3ff));
        } else if (character >> 11 == 0xd800 >> 11) {
            character = replacement_character;
        }
        append_utf8(text, character);
    }
    pending_.erase(pending_.begin(), pending_.begin() + static_cast<std::ptrdiff_t>(at));
    // Half a character: the file was cut short, and its last line must not pass for a whole one.
    if (is_end && !pending_.empty() && pending_.front() != '\n') text.push_back(0);
}

inline Secret decode_text(ByteView whole) {
    TextDecoder decoder;
    Secret text;
    if (!whole.empty()) decoder.decode(whole, text);
    decoder.decode({}, text);
    return text;
}

} // namespace clhsm
