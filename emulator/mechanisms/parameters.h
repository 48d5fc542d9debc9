// Reading a mechanism's parameters. Everything here throws CKR_MECHANISM_PARAM_INVALID.
#pragma once

#include "emulator/error.h"
#include "host/crypto/hash.h"

namespace clhsm::emulator {

constexpr std::size_t max_parameter_size = 65536;

inline void require_parameter(bool condition, const char* reason) {
    require(condition, CKR_MECHANISM_PARAM_INVALID, reason);
}

inline void require_no_parameters(const CK_MECHANISM& given) {
    require_parameter(given.ulParameterLen == 0, "the mechanism takes no parameters");
}

// A copy, since the caller's may be unaligned.
template <class Structure>
Structure read_structure(const void* start, CK_ULONG size) {
    require_parameter(start != nullptr && size == sizeof(Structure),
                      "the parameters are missing or have the wrong size");
    Structure structure{};
    std::memcpy(&structure, start, sizeof structure);
    return structure;
}

inline ByteView read_bytes(const CK_BYTE* start, CK_ULONG size) {
    require_parameter(start != nullptr || size == 0, "a parameter has a length but no pointer");
    require_parameter(size <= max_parameter_size, "a parameter is longer than 65,536 bytes");
    return {start, size};
}

inline host::Hash read_x963_kdf(CK_ULONG kdf) {
    switch (kdf) {
    case CKD_SHA1_KDF: return host::Hash::sha1;
    case CKD_SHA224_KDF: return host::Hash::sha224;
    case CKD_SHA256_KDF: return host::Hash::sha256;
    case CKD_SHA384_KDF: return host::Hash::sha384;
    case CKD_SHA512_KDF: return host::Hash::sha512;
    default: throw Error(CKR_MECHANISM_PARAM_INVALID, "the KDF must be X9.63 with SHA-1 or SHA-2");
    }
}

} // namespace clhsm::emulator
