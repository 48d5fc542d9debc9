// Values, hex and base64 as people keep them in files.
#pragma once

#include "support/text.h"

namespace clhsm {

// A value without the spaces, invisible marks, quotes and empty spreadsheet cells around it.
std::string_view bare_value(std::string_view text);

Secret without(std::string_view text, std::string_view unwanted);

// Pairs of digits, split in any way, with or without 0x before the whole or before each. An odd number of digits is
// thrown as an error that ends with `needed`.
std::optional<Secret> decode_hex(std::string_view text, const char* needed = "an even number");
// The same, but an odd number of digits gives nothing.
std::optional<Bytes> bytes_of_line(std::string_view line);
// Either alphabet, padded or not.
std::optional<Secret> decode_base64(std::string_view text);

} // namespace clhsm
