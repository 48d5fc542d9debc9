#pragma once

#include "host/crypto/library.h"

#include <openssl/pem.h>

namespace clhsm::cli {

inline std::string in_pem(const char* label, ByteView der) {
    const Handle<BIO, BIO_free> memory(host::require(BIO_new(BIO_s_mem()), "make a buffer"));
    host::require(PEM_write_bio(memory.get(), label, "", der.data(), std::ssize(der)) > 0 ? 1 : 0, "write PEM");
    char* text = nullptr;
    const long size = BIO_get_mem_data(memory.get(), &text);
    return {text, static_cast<std::size_t>(size)};
}

} // namespace clhsm::cli
