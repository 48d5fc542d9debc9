// Any key or certificate from a file, as a template. These throw std::runtime_error, which never quotes the contents.
#pragma once

#include "cli/key_files/key_container.h"
#include "emulator/objects/attributes.h"

namespace clhsm::cli {

// One key or certificate, in PEM, DER or PKCS#12. Or a private key, then its certificate, and then the rest of a chain.
std::vector<emulator::Attributes> parse_object_file(ByteView contents, const AskPassphrase& ask = {});

// In hex, or else base64 or raw if that gives `size` bytes. With no size, hex alone.
Secret parse_bytes_file(ByteView contents, std::optional<std::size_t> size);

} // namespace clhsm::cli
