// The ways in which a session gets a new object, and wraps a key to take it away.
#pragma once

#include "emulator/sessions/session.h"

namespace clhsm::emulator {

CK_OBJECT_HANDLE create_object(Session& session, Attributes requested);
// All of them or none.
std::vector<CK_OBJECT_HANDLE> create_objects(Session& session, std::vector<Attributes> requested);
CK_OBJECT_HANDLE copy_object(Session& session, CK_OBJECT_HANDLE original, const Attributes& changes);
// One template for a key or a group, or two for a public and a private key.
std::vector<CK_OBJECT_HANDLE> generate(Session& session, const GivenMechanism& given,
                                       std::vector<Attributes> templates);
CK_OBJECT_HANDLE derive_key(Session& session, const GivenMechanism& given, CK_OBJECT_HANDLE base, Attributes requested);

struct Encapsulated {
    std::size_t size = 0; // of the ciphertext; the key is made only if there is room for that
    CK_OBJECT_HANDLE key = CK_INVALID_HANDLE;
};
Encapsulated encapsulate_key(Session& session, const GivenMechanism& given, CK_OBJECT_HANDLE public_key,
                             Attributes requested, ByteSpan ciphertext);
CK_OBJECT_HANDLE decapsulate_key(Session& session, const GivenMechanism& given, CK_OBJECT_HANDLE private_key,
                                 Attributes requested, ByteView ciphertext);

CK_OBJECT_HANDLE unwrap_key(Session& session, const GivenMechanism& given, CK_OBJECT_HANDLE unwrapping_key,
                            ByteView wrapped, Attributes requested);
// Returns the result's size. The key is given out, and that is logged, only if there is room for it.
std::size_t wrap_key(Session& session, const GivenMechanism& given, CK_OBJECT_HANDLE wrapping_key, CK_OBJECT_HANDLE key,
                     ByteSpan output);

} // namespace clhsm::emulator
