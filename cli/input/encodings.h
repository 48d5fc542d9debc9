// Bytes as people keep them in files: hex, base64, PEM and DER.
#pragma once

#include "clients/text/loose_values.h"
#include "support/handles.h"
#include "support/text.h"

namespace clhsm::cli {

// Hex needs its 0x.
std::optional<std::size_t> parse_decimal_or_hex(std::string_view text);

struct PemBlock {
    std::string_view label;
    Secret der;
};

// OpenSSL's own reader wants every line as it wrote it, and keys arrive indented, or on one line, out of YAML.
// Throws if a block is encrypted in the way that came before PKCS#8, cut short or damaged.
std::vector<PemBlock> read_pem(std::string_view text);

[[noreturn]] void refuse_encrypted();

// Null unless the bytes are that structure and nothing more, but for a line end that an editor added.
template <class T, auto release>
Handle<T, release> read_der(T* (*read)(T**, const unsigned char**, long), ByteView der) {
    const std::uint8_t* end = der.data();
    Handle<T, release> value(read(nullptr, &end, static_cast<long>(der.size())));
    if (value && !trim(text_of(der.subspan(static_cast<std::size_t>(end - der.data())))).empty()) value.reset();
    return value;
}

template <class Container = Bytes, class T>
Container write_der(int (*write)(const T*, unsigned char**), const std::type_identity_t<T>* value) {
    Container der(static_cast<std::size_t>(std::max(write(value, nullptr), 0)));
    std::uint8_t* end = der.data();
    if (der.empty() || write(value, &end) <= 0) throw std::runtime_error("a key or certificate is damaged");
    return der;
}

} // namespace clhsm::cli
