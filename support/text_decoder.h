// Text files are UTF-8, or UTF-16 with a byte-order mark.
#pragma once

#include "support/bytes.h"

#include <iconv.h>

#include <cerrno>
#include <memory>
#include <stdexcept>

namespace clhsm {

// Turns a stream into UTF-8 without a byte-order mark, piece by piece. Broken UTF-16 gives a NUL, which no value has.
class TextDecoder {
public:
    // Call it with nothing at the end of the stream.
    void decode(ByteView piece, Secret& text) {
        append(pending_, piece);
        if (!has_read_mark_ && pending_.size() < 3 && !piece.empty()) return;
        if (!has_read_mark_) read_mark();
        if (utf16_) return convert(piece.empty(), text);
        append(text, pending_);
        pending_.clear();
    }

    // True once the rest of the stream is known to need no decoding.
    bool is_plain() const { return has_read_mark_ && !utf16_; }

private:
    void read_mark() {
        has_read_mark_ = true;
        const std::string_view start = text_of(pending_);
        if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
            iconv_t opened = iconv_open("UTF-8", "UTF-16");
            if (reinterpret_cast<std::intptr_t>(opened) == -1)
                throw std::runtime_error("this system cannot read UTF-16");
            utf16_ = {opened, iconv_close};
        } else if (start.starts_with("\xef\xbb\xbf")) {
            pending_.erase(pending_.begin(), pending_.begin() + 3);
        }
    }

    void convert(bool is_end, Secret& text) {
        Secret converted(2 * pending_.size());
        char* from = reinterpret_cast<char*>(pending_.data());
        char* to = reinterpret_cast<char*>(converted.data());
        std::size_t left = pending_.size();
        std::size_t room = converted.size();
        while (left != 0 && iconv(utf16_.get(), &from, &left, &to, &room) == SIZE_MAX && errno == EILSEQ) {
            from += 2, left -= 2;
            to++, room--;
        }
        append(text, ByteView(converted).first(converted.size() - room));
        pending_.erase(pending_.begin(), pending_.end() - static_cast<std::ptrdiff_t>(left));
        // Half a character: the file was cut short, and its last line must not pass for a whole one.
        if (is_end && !pending_.empty() && pending_.front() != '\n') text.push_back(0);
    }

    bool has_read_mark_ = false;
    std::shared_ptr<void> utf16_;
    Secret pending_;
};

// For what may turn out not to be text.
inline Secret decode_text(ByteView whole) {
    TextDecoder decoder;
    Secret text;
    if (!whole.empty()) decoder.decode(whole, text);
    decoder.decode({}, text);
    return text;
}

inline void require_text(ByteView start) {
    if (start.size() >= 2 && (start[0] == 0) != (start[1] == 0))
        throw std::runtime_error(
            "this is not UTF-8 text; if it is UTF-16, save it with a byte-order mark, or as UTF-8");
}

inline Secret read_as_text(ByteView whole) {
    require_text(whole);
    return decode_text(whole);
}

} // namespace clhsm
