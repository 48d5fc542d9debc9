// Any key or certificate from a file, as a template. These throw std::runtime_error, which never quotes the contents.
#pragma once

#include "emulator/objects/attributes.h"

namespace clhsm::cli {

// A private key, a public key or a certificate, in PEM or DER.
emulator::Attributes parse_object_file(ByteView contents);

// In hex, or else base64 or raw if that gives `size` bytes. With no size, hex alone.
Secret parse_bytes_file(ByteView contents, std::optional<std::size_t> size);

} // namespace clhsm::cli
