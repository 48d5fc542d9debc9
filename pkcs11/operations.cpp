// Encrypting, decrypting, signing and verifying, one item at a time.
#include "pkcs11/entry.h"

using namespace clhsm;
using namespace clhsm::pkcs11;
using emulator::SingleCall;

namespace {

// A caller's bytes, not yet checked. The check runs within the operation, because a failure must end it.
struct Input {
    const CK_BYTE* start;
    CK_ULONG size;
};

std::optional<ByteView> checked(std::optional<Input> input) {
    if (!input) return std::nullopt;
    return array_of(input->start, input->size);
}

CK_RV start(Use use, CK_SESSION_HANDLE handle, const CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        if (mechanism == nullptr && session.cancel(static_cast<CK_FLAGS>(use))) return; // as version 3 allows
        session.start(use, required(mechanism), key);
    });
}

CK_RV update(Use use, CK_SESSION_HANDLE handle, Input part) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        session.advance(use, [&](SingleCall& call) {
            call.update(array_of(part.start, part.size));
            return true;
        });
    });
}

// All output comes at the end.
CK_RV update_cipher(Use use, CK_SESSION_HANDLE handle, Input part, const CK_BYTE* output, CK_ULONG* output_size) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        session.advance(use, [&](SingleCall& call) {
            required(output_size) = 0;
            if (output != nullptr) call.update(array_of(part.start, part.size)); // otherwise it only asks the length
            return true;
        });
    });
}

CK_RV produce(Use use, CK_SESSION_HANDLE handle, std::optional<Input> whole, CK_BYTE* output, CK_ULONG* output_size) {
    return with_session(handle, [&](Hsm& hsm, Session& session) {
        CK_RV result = CKR_OK;
        session.advance(use, [&](SingleCall& call) {
            const CK_ULONG room = required(output_size);
            const std::size_t size = call.output_size(checked(whole));
            const bool is_deferred = output == nullptr || room < size;
            if (output != nullptr)
                result =
                    is_deferred ? CKR_BUFFER_TOO_SMALL : call.finish(hsm.engine(), checked(whole), {}, {output, size});
            *output_size = is_deferred || result == CKR_OK ? size : 0;
            return is_deferred;
        });
        return result;
    });
}

CK_RV verify(CK_SESSION_HANDLE handle, std::optional<Input> whole, Input signature) {
    return with_session(handle, [&](Hsm& hsm, Session& session) {
        CK_RV result = CKR_GENERAL_ERROR;
        session.advance(Use::verify, [&](SingleCall& call) {
            result = call.finish(hsm.engine(), checked(whole), array_of(signature.start, signature.size), {});
            return false;
        });
        return result;
    });
}

} // namespace

CK_RV C_EncryptInit(CK_SESSION_HANDLE session, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key) {
    return start(Use::encrypt, session, mechanism, key);
}

CK_RV C_Encrypt(CK_SESSION_HANDLE session, CK_BYTE* data, CK_ULONG size, CK_BYTE* output, CK_ULONG* output_size) {
    return produce(Use::encrypt, session, Input{data, size}, output, output_size);
}

CK_RV C_EncryptUpdate(CK_SESSION_HANDLE session, CK_BYTE* part, CK_ULONG size, CK_BYTE* output, CK_ULONG* output_size) {
    return update_cipher(Use::encrypt, session, {part, size}, output, output_size);
}

CK_RV C_EncryptFinal(CK_SESSION_HANDLE session, CK_BYTE* output, CK_ULONG* output_size) {
    return produce(Use::encrypt, session, std::nullopt, output, output_size);
}

CK_RV C_DecryptInit(CK_SESSION_HANDLE session, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key) {
    return start(Use::decrypt, session, mechanism, key);
}

CK_RV C_Decrypt(CK_SESSION_HANDLE session, CK_BYTE* data, CK_ULONG size, CK_BYTE* output, CK_ULONG* output_size) {
    return produce(Use::decrypt, session, Input{data, size}, output, output_size);
}

CK_RV C_DecryptUpdate(CK_SESSION_HANDLE session, CK_BYTE* part, CK_ULONG size, CK_BYTE* output, CK_ULONG* output_size) {
    return update_cipher(Use::decrypt, session, {part, size}, output, output_size);
}

CK_RV C_DecryptFinal(CK_SESSION_HANDLE session, CK_BYTE* output, CK_ULONG* output_size) {
    return produce(Use::decrypt, session, std::nullopt, output, output_size);
}

CK_RV C_SignInit(CK_SESSION_HANDLE session, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key) {
    return start(Use::sign, session, mechanism, key);
}

CK_RV C_Sign(CK_SESSION_HANDLE session, CK_BYTE* data, CK_ULONG size, CK_BYTE* output, CK_ULONG* output_size) {
    return produce(Use::sign, session, Input{data, size}, output, output_size);
}

CK_RV C_SignUpdate(CK_SESSION_HANDLE session, CK_BYTE* part, CK_ULONG size) {
    return update(Use::sign, session, {part, size});
}

CK_RV C_SignFinal(CK_SESSION_HANDLE session, CK_BYTE* output, CK_ULONG* output_size) {
    return produce(Use::sign, session, std::nullopt, output, output_size);
}

CK_RV C_VerifyInit(CK_SESSION_HANDLE session, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key) {
    return start(Use::verify, session, mechanism, key);
}

CK_RV C_Verify(CK_SESSION_HANDLE session, CK_BYTE* data, CK_ULONG size, CK_BYTE* signature, CK_ULONG signature_size) {
    return verify(session, Input{data, size}, {signature, signature_size});
}

CK_RV C_VerifyUpdate(CK_SESSION_HANDLE session, CK_BYTE* part, CK_ULONG size) {
    return update(Use::verify, session, {part, size});
}

CK_RV C_VerifyFinal(CK_SESSION_HANDLE session, CK_BYTE* signature, CK_ULONG signature_size) {
    return verify(session, std::nullopt, {signature, signature_size});
}
