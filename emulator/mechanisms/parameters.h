// Reading a mechanism's parameters. Everything here throws CKR_MECHANISM_PARAM_INVALID.
#pragma once

#include "emulator/calls/origin.h"
#include "emulator/error.h"
#include "host/crypto/cipher.h"
#include "host/crypto/hash.h"

namespace clhsm::emulator {

inline void require_parameter(bool condition, const char* reason) {
    require(condition, CKR_MECHANISM_PARAM_INVALID, reason);
}

inline void require_no_parameters(const CK_MECHANISM& given) {
    require_parameter(given.ulParameterLen == 0, "the mechanism takes no parameters");
}

// No pointer in a mechanism may be followed in any other way, since a client of clhsmd chooses its value.
inline ByteView read_bytes(const void* start, CK_ULONG size) {
    require_parameter(size <= max_parameter_size, "a parameter is longer than 65,536 bytes");
    const std::optional<ByteView> bytes = follow_parameter(start, size);
    if (!bytes) throw Error(CKR_MECHANISM_PARAM_INVALID, "a parameter has a length but no pointer");
    return *bytes;
}

// A copy, since the caller's may be unaligned.
template <class Structure>
Structure read_structure(const void* start, CK_ULONG size) {
    require_parameter(start != nullptr && size == sizeof(Structure),
                      "the parameters are missing or have the wrong size");
    Structure structure{};
    std::memcpy(&structure, read_bytes(start, size).data(), sizeof structure);
    return structure;
}

template <class Structure>
Structure read_structure(const CK_MECHANISM& given) {
    return read_structure<Structure>(given.pParameter, given.ulParameterLen);
}

inline std::size_t whole_bytes(CK_ULONG bits, std::size_t least, std::size_t most, const char* reason) {
    require_parameter(bits % 8 == 0 && bits / 8 >= least && bits / 8 <= most, reason);
    return bits / 8;
}

// The hash that a digest mechanism, a CKD_ value of X9.63 or a CKG_ value names.
host::Hash read_hash(CK_MECHANISM_TYPE type);
host::Hash read_x963_kdf(CK_ULONG kdf);
host::Hash read_mask_function(CK_ULONG function);

// The cipher of a mechanism such as CKM_AES_GCM, with its parameters. GCM's IV may come back empty.
host::CipherScheme read_cipher(CK_MECHANISM_TYPE type, const void* parameters, CK_ULONG size);
// The same for one that takes an IV or nothing, with an IV of zeros.
host::CipherScheme cipher_without_iv(CK_MECHANISM_TYPE type);

} // namespace clhsm::emulator
