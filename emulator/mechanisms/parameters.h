// Reading a mechanism's parameters. Everything here throws CKR_MECHANISM_PARAM_INVALID.
#pragma once

#include "emulator/mechanisms/given_mechanism.h"
#include "host/crypto/cipher.h"
#include "host/crypto/hash.h"

namespace clhsm::emulator {

inline void require_parameter(bool condition, const char* reason) {
    require(condition, CKR_MECHANISM_PARAM_INVALID, reason);
}

inline void require_no_parameters(const GivenMechanism& given) {
    require_parameter(given.parameter_size() == 0, "the mechanism takes no parameters");
}

// `start` is a pointer from that mechanism's parameters. It is no address, and cannot be followed in any other way.
inline ByteView read_bytes(const GivenMechanism& given, const void* start, CK_ULONG size) {
    require_parameter(size <= max_parameter_size, "a parameter is longer than 65,536 bytes");
    const std::optional<ByteView> bytes = given.follow(start, size);
    if (!bytes) throw Error(CKR_MECHANISM_PARAM_INVALID, "a parameter has a length but no pointer");
    return *bytes;
}

// A copy, since it may be unaligned.
template <class Structure>
Structure read_structure(const GivenMechanism& given, const void* start, CK_ULONG size) {
    require_parameter(start != nullptr && size == sizeof(Structure),
                      "the parameters are missing or have the wrong size");
    Structure structure{};
    std::memcpy(&structure, read_bytes(given, start, size).data(), sizeof structure);
    return structure;
}

template <class Structure>
Structure read_structure(const GivenMechanism& given) {
    return read_structure<Structure>(given, given.parameters(), given.parameter_size());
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
host::CipherScheme read_cipher(const GivenMechanism& given, CK_MECHANISM_TYPE type, const void* parameters,
                               CK_ULONG size);
// The same for one that takes an IV or nothing, with an IV of zeros.
host::CipherScheme cipher_without_iv(CK_MECHANISM_TYPE type);

} // namespace clhsm::emulator
