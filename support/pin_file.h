#pragma once

#include "support/text.h"
#include "support/text_decoder.h"

namespace clhsm {

constexpr std::size_t max_pin_file_size = 4096;

// The first line that is not blank. Quotes may be part of a PIN, and so may spaces, but at its ends those are an
// editor's.
inline Secret pin_in_file(ByteView contents) {
    const Secret text = read_as_text(contents);
    const std::string_view lines = trim(text_of(text));
    return to_secret(bytes_of(trim(lines.substr(0, lines.find_first_of("\r\n")))));
}

} // namespace clhsm
