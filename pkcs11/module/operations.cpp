// The exported functions that encrypt, decrypt, digest, sign and verify. Each is a step of emulator/calls/operations.h.
#include "pkcs11/module/lifecycle.h"

using clhsm::emulator::InputBuffer;
using clhsm::emulator::OutputBuffer;
using clhsm::emulator::Use;
using clhsm::pkcs11::served;

CK_RV C_EncryptInit(CK_SESSION_HANDLE session, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key) {
    return served().start_operation(session, Use::encrypt, mechanism, key);
}

CK_RV C_Encrypt(CK_SESSION_HANDLE session, CK_BYTE* data, CK_ULONG size, CK_BYTE* output, CK_ULONG* output_size) {
    return served().finish_operation(
        session, {Use::encrypt, InputBuffer{data, size}, OutputBuffer{output, output_size}, {}, __func__});
}

CK_RV C_EncryptUpdate(CK_SESSION_HANDLE session, CK_BYTE* part, CK_ULONG size, CK_BYTE* output, CK_ULONG* output_size) {
    return served().update_operation(session, {Use::encrypt, {part, size}, OutputBuffer{output, output_size}});
}

CK_RV C_EncryptFinal(CK_SESSION_HANDLE session, CK_BYTE* output, CK_ULONG* output_size) {
    return served().finish_operation(session, {Use::encrypt, {}, OutputBuffer{output, output_size}, {}, __func__});
}

CK_RV C_DecryptInit(CK_SESSION_HANDLE session, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key) {
    return served().start_operation(session, Use::decrypt, mechanism, key);
}

CK_RV C_Decrypt(CK_SESSION_HANDLE session, CK_BYTE* data, CK_ULONG size, CK_BYTE* output, CK_ULONG* output_size) {
    return served().finish_operation(
        session, {Use::decrypt, InputBuffer{data, size}, OutputBuffer{output, output_size}, {}, __func__});
}

CK_RV C_DecryptUpdate(CK_SESSION_HANDLE session, CK_BYTE* part, CK_ULONG size, CK_BYTE* output, CK_ULONG* output_size) {
    return served().update_operation(session, {Use::decrypt, {part, size}, OutputBuffer{output, output_size}});
}

CK_RV C_DecryptFinal(CK_SESSION_HANDLE session, CK_BYTE* output, CK_ULONG* output_size) {
    return served().finish_operation(session, {Use::decrypt, {}, OutputBuffer{output, output_size}, {}, __func__});
}

CK_RV C_DigestInit(CK_SESSION_HANDLE session, CK_MECHANISM* mechanism) {
    return served().start_operation(session, Use::digest, mechanism, CK_INVALID_HANDLE);
}

CK_RV C_Digest(CK_SESSION_HANDLE session, CK_BYTE* data, CK_ULONG size, CK_BYTE* output, CK_ULONG* output_size) {
    return served().finish_operation(
        session, {Use::digest, InputBuffer{data, size}, OutputBuffer{output, output_size}, {}, __func__});
}

CK_RV C_DigestUpdate(CK_SESSION_HANDLE session, CK_BYTE* part, CK_ULONG size) {
    return served().update_operation(session, {Use::digest, {part, size}});
}

CK_RV C_DigestFinal(CK_SESSION_HANDLE session, CK_BYTE* output, CK_ULONG* output_size) {
    return served().finish_operation(session, {Use::digest, {}, OutputBuffer{output, output_size}, {}, __func__});
}

CK_RV C_SignInit(CK_SESSION_HANDLE session, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key) {
    return served().start_operation(session, Use::sign, mechanism, key);
}

CK_RV C_Sign(CK_SESSION_HANDLE session, CK_BYTE* data, CK_ULONG size, CK_BYTE* output, CK_ULONG* output_size) {
    return served().finish_operation(
        session, {Use::sign, InputBuffer{data, size}, OutputBuffer{output, output_size}, {}, __func__});
}

CK_RV C_SignUpdate(CK_SESSION_HANDLE session, CK_BYTE* part, CK_ULONG size) {
    return served().update_operation(session, {Use::sign, {part, size}});
}

CK_RV C_SignFinal(CK_SESSION_HANDLE session, CK_BYTE* output, CK_ULONG* output_size) {
    return served().finish_operation(session, {Use::sign, {}, OutputBuffer{output, output_size}, {}, __func__});
}

CK_RV C_SignRecoverInit(CK_SESSION_HANDLE session, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key) {
    return served().start_operation(session, Use::sign_recover, mechanism, key);
}

CK_RV C_SignRecover(CK_SESSION_HANDLE session, CK_BYTE* data, CK_ULONG size, CK_BYTE* output, CK_ULONG* output_size) {
    return served().finish_operation(
        session, {Use::sign_recover, InputBuffer{data, size}, OutputBuffer{output, output_size}, {}, __func__});
}

CK_RV C_VerifyInit(CK_SESSION_HANDLE session, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key) {
    return served().start_operation(session, Use::verify, mechanism, key);
}

CK_RV C_Verify(CK_SESSION_HANDLE session, CK_BYTE* data, CK_ULONG size, CK_BYTE* signature, CK_ULONG signature_size) {
    return served().finish_operation(session,
                                     {Use::verify, InputBuffer{data, size}, {}, {signature, signature_size}, __func__});
}

CK_RV C_VerifyUpdate(CK_SESSION_HANDLE session, CK_BYTE* part, CK_ULONG size) {
    return served().update_operation(session, {Use::verify, {part, size}});
}

CK_RV C_VerifyFinal(CK_SESSION_HANDLE session, CK_BYTE* signature, CK_ULONG signature_size) {
    return served().finish_operation(session, {Use::verify, {}, {}, {signature, signature_size}, __func__});
}

CK_RV C_VerifyRecoverInit(CK_SESSION_HANDLE session, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key) {
    return served().start_operation(session, Use::verify_recover, mechanism, key);
}

CK_RV C_VerifyRecover(CK_SESSION_HANDLE session, CK_BYTE* data, CK_ULONG size, CK_BYTE* output, CK_ULONG* output_size) {
    return served().finish_operation(
        session, {Use::verify_recover, InputBuffer{data, size}, OutputBuffer{output, output_size}, {}, __func__});
}

CK_RV C_DigestEncryptUpdate(CK_SESSION_HANDLE session, CK_BYTE* part, CK_ULONG size, CK_BYTE* output,
                            CK_ULONG* output_size) {
    return served().update_operation(session,
                                     {Use::encrypt, {part, size}, OutputBuffer{output, output_size}, Use::digest});
}

CK_RV C_DecryptDigestUpdate(CK_SESSION_HANDLE session, CK_BYTE* part, CK_ULONG size, CK_BYTE* output,
                            CK_ULONG* output_size) {
    return served().update_operation(session,
                                     {Use::decrypt, {part, size}, OutputBuffer{output, output_size}, Use::digest});
}

CK_RV C_SignEncryptUpdate(CK_SESSION_HANDLE session, CK_BYTE* part, CK_ULONG size, CK_BYTE* output,
                          CK_ULONG* output_size) {
    return served().update_operation(session,
                                     {Use::encrypt, {part, size}, OutputBuffer{output, output_size}, Use::sign});
}

CK_RV C_DecryptVerifyUpdate(CK_SESSION_HANDLE session, CK_BYTE* part, CK_ULONG size, CK_BYTE* output,
                            CK_ULONG* output_size) {
    return served().update_operation(session,
                                     {Use::decrypt, {part, size}, OutputBuffer{output, output_size}, Use::verify});
}

// No call is ever saved, so none can be joined.
CK_RV C_AsyncJoin(CK_SESSION_HANDLE session, CK_UTF8CHAR* function, CK_ULONG id, CK_BYTE* /*data*/, CK_ULONG /*size*/) {
    const CK_RV code = served().C_AsyncGetID(session, function, &id);
    return code == CKR_STATE_UNSAVEABLE || code == CKR_OPERATION_NOT_INITIALIZED ? CKR_SAVED_STATE_INVALID : code;
}
