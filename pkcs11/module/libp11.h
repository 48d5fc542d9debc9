// libp11, which is OpenSSL's PKCS#11 engine, lists all keys of a class to find one, and gives up on the whole list at
// the first type that it does not know. One X25519 or ML-KEM key would hide every TLS key from it. So in such a search
// by libp11, and in no other, the module passes over all but RSA and EC keys.
#pragma once

#include "pkcs11/functions.h"

namespace clhsm::pkcs11 {

// These stand in for the functions of the same names.
CK_RV find_objects_init(const Functions& hsm, CK_SESSION_HANDLE session, CK_ATTRIBUTE* attributes, CK_ULONG count);
CK_RV find_objects(const Functions& hsm, CK_SESSION_HANDLE session, CK_OBJECT_HANDLE* objects, CK_ULONG room,
                   CK_ULONG* count);

} // namespace clhsm::pkcs11
