// Encrypting, decrypting, digesting, signing and verifying, one item at a time.
#include "emulator/objects/rules.h"
#include "emulator/secrecy/rules.h"
#include "pkcs11/entry.h"

namespace clhsm::pkcs11::embedded {

using Running = Session::Running;

namespace {

// A caller's bytes, not yet checked. The check runs within the operation, because a failure must end it.
struct Input {
    const CK_BYTE* start;
    CK_ULONG size;
};

ByteView next_part(const Running& running, Input part) { return running.next_part(array_of(part.start, part.size)); }

ByteView last_part(Running& running, std::optional<Input> whole) {
    return running.last_part(whole ? std::optional(array_of(whole->start, whole->size)) : std::nullopt);
}

CK_RV start(Use use, CK_SESSION_HANDLE handle, const CK_MECHANISM* mechanism, std::optional<CK_OBJECT_HANDLE> key) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        if (mechanism == nullptr && session.cancel(flag_of(use))) return; // as version 3 allows
        session.start(use, required(mechanism), key);
    });
}

// `step` is passed by reference, since a std::function would allocate for it.
template <class Step>
CK_RV advance(Use use, CK_SESSION_HANDLE handle, const Step& step) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        CK_RV result = CKR_OK;
        const auto bound = [&](Running& running) { return step(session, running, result); };
        session.advance(use, std::cref(bound));
        return result;
    });
}

CK_RV update(Use use, CK_SESSION_HANDLE handle, Input part) {
    return advance(use, handle, [&](Session& /*session*/, Running& running, CK_RV& /*result*/) {
        running.call->update(next_part(running, part), {});
        return running.has_parts = true;
    });
}

CK_RV update_cipher(Use use, CK_SESSION_HANDLE handle, Input part, CK_BYTE* output, CK_ULONG* output_size) {
    return advance(use, handle, [&](Session& /*session*/, Running& running, CK_RV& result) {
        const ByteView data = next_part(running, part);
        const ByteSpan room = output_room(output, output_size);
        *output_size = running.call->part_size(data.size());
        if (output == nullptr) return true;
        if (*output_size > room.size()) {
            result = CKR_BUFFER_TOO_SMALL;
            return true;
        }
        running.call->update(data, room);
        return running.has_parts = true;
    });
}

// True if the call goes on in the background, for C_AsyncComplete to collect under the function's name.
bool defer(const char* function, Session& session, Running& running, ByteView last, ByteView signature, ByteSpan room) {
    if (!session.is_asynchronous()) return false;
    running.pending = running.call->defer(last, signature, room.size(), session.completions());
    running.pending_in = function;
    running.pending_output = room;
    return running.pending != nullptr;
}

CK_RV produce(const char* function, Use use, CK_SESSION_HANDLE handle, std::optional<Input> whole, CK_BYTE* output,
              CK_ULONG* output_size) {
    return advance(use, handle, [&](Session& session, Running& running, CK_RV& result) {
        const ByteSpan room = output_room(output, output_size);
        const ByteView last = last_part(running, whole);
        if (output == nullptr) {
            *output_size = running.call->final_size(last);
            return true;
        }
        result = CKR_PENDING;
        if (defer(function, session, running, last, {}, room)) return true;
        const emulator::Outcome outcome = running.call->finish(last, room);
        result = outcome.code;
        *output_size = outcome.size;
        if (result == CKR_OK) session.partition().count(flag_of(use), 1);
        return result == CKR_BUFFER_TOO_SMALL;
    });
}

CK_RV verify(const char* function, CK_SESSION_HANDLE handle, std::optional<Input> whole, Input signature) {
    return advance(Use::verify, handle, [&](Session& session, Running& running, CK_RV& result) {
        const ByteView last = last_part(running, whole);
        const ByteView given = array_of(signature.start, signature.size);
        result = CKR_PENDING;
        if (defer(function, session, running, last, given, {})) return true;
        result = running.call->verify(last, given);
        if (result == CKR_OK) session.partition().count(CKF_VERIFY, 1);
        return false;
    });
}

// The dual-function calls: a cipher, and another operation on the plaintext.
CK_RV update_both(Use cipher, Use other, CK_SESSION_HANDLE handle, Input part, CK_BYTE* output, CK_ULONG* output_size) {
    Secret plaintext; // the cipher may overwrite it
    CK_RV result = with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        if (cipher == Use::encrypt) plaintext = to_secret(array_of(part.start, part.size));
        return (session.running_uses() & flag_of(other)) != 0 ? CKR_OK : CKR_OPERATION_NOT_INITIALIZED;
    });
    if (result == CKR_OK) result = update_cipher(cipher, handle, part, output, output_size);
    if (result != CKR_OK || output == nullptr) return result;
    return update(other, handle,
                  cipher == Use::encrypt ? Input{plaintext.data(), plaintext.size()} : Input{output, *output_size});
}

} // namespace

CK_RV C_EncryptInit(CK_SESSION_HANDLE session, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key) {
    return start(Use::encrypt, session, mechanism, key);
}

CK_RV C_Encrypt(CK_SESSION_HANDLE session, CK_BYTE* data, CK_ULONG size, CK_BYTE* output, CK_ULONG* output_size) {
    return produce(__func__, Use::encrypt, session, Input{data, size}, output, output_size);
}

CK_RV C_EncryptUpdate(CK_SESSION_HANDLE session, CK_BYTE* part, CK_ULONG size, CK_BYTE* output, CK_ULONG* output_size) {
    return update_cipher(Use::encrypt, session, {part, size}, output, output_size);
}

CK_RV C_EncryptFinal(CK_SESSION_HANDLE session, CK_BYTE* output, CK_ULONG* output_size) {
    return produce(__func__, Use::encrypt, session, std::nullopt, output, output_size);
}

CK_RV C_DecryptInit(CK_SESSION_HANDLE session, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key) {
    return start(Use::decrypt, session, mechanism, key);
}

CK_RV C_Decrypt(CK_SESSION_HANDLE session, CK_BYTE* data, CK_ULONG size, CK_BYTE* output, CK_ULONG* output_size) {
    return produce(__func__, Use::decrypt, session, Input{data, size}, output, output_size);
}

CK_RV C_DecryptUpdate(CK_SESSION_HANDLE session, CK_BYTE* part, CK_ULONG size, CK_BYTE* output, CK_ULONG* output_size) {
    return update_cipher(Use::decrypt, session, {part, size}, output, output_size);
}

CK_RV C_DecryptFinal(CK_SESSION_HANDLE session, CK_BYTE* output, CK_ULONG* output_size) {
    return produce(__func__, Use::decrypt, session, std::nullopt, output, output_size);
}

CK_RV C_SignInit(CK_SESSION_HANDLE session, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key) {
    return start(Use::sign, session, mechanism, key);
}

CK_RV C_Sign(CK_SESSION_HANDLE session, CK_BYTE* data, CK_ULONG size, CK_BYTE* output, CK_ULONG* output_size) {
    return produce(__func__, Use::sign, session, Input{data, size}, output, output_size);
}

CK_RV C_SignUpdate(CK_SESSION_HANDLE session, CK_BYTE* part, CK_ULONG size) {
    return update(Use::sign, session, {part, size});
}

CK_RV C_SignFinal(CK_SESSION_HANDLE session, CK_BYTE* output, CK_ULONG* output_size) {
    return produce(__func__, Use::sign, session, std::nullopt, output, output_size);
}

CK_RV C_VerifyInit(CK_SESSION_HANDLE session, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key) {
    return start(Use::verify, session, mechanism, key);
}

CK_RV C_Verify(CK_SESSION_HANDLE session, CK_BYTE* data, CK_ULONG size, CK_BYTE* signature, CK_ULONG signature_size) {
    return verify(__func__, session, Input{data, size}, {signature, signature_size});
}

CK_RV C_VerifyUpdate(CK_SESSION_HANDLE session, CK_BYTE* part, CK_ULONG size) {
    return update(Use::verify, session, {part, size});
}

CK_RV C_VerifyFinal(CK_SESSION_HANDLE session, CK_BYTE* signature, CK_ULONG signature_size) {
    return verify(__func__, session, std::nullopt, {signature, signature_size});
}

CK_RV C_SignRecoverInit(CK_SESSION_HANDLE session, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key) {
    return start(Use::sign_recover, session, mechanism, key);
}

CK_RV C_SignRecover(CK_SESSION_HANDLE session, CK_BYTE* data, CK_ULONG size, CK_BYTE* output, CK_ULONG* output_size) {
    return produce(__func__, Use::sign_recover, session, Input{data, size}, output, output_size);
}

CK_RV C_VerifyRecoverInit(CK_SESSION_HANDLE session, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key) {
    return start(Use::verify_recover, session, mechanism, key);
}

CK_RV C_VerifyRecover(CK_SESSION_HANDLE session, CK_BYTE* signature, CK_ULONG size, CK_BYTE* output,
                      CK_ULONG* output_size) {
    return produce(__func__, Use::verify_recover, session, Input{signature, size}, output, output_size);
}

CK_RV C_DigestInit(CK_SESSION_HANDLE session, CK_MECHANISM* mechanism) {
    return start(Use::digest, session, mechanism, std::nullopt);
}

CK_RV C_Digest(CK_SESSION_HANDLE session, CK_BYTE* data, CK_ULONG size, CK_BYTE* output, CK_ULONG* output_size) {
    return produce(__func__, Use::digest, session, Input{data, size}, output, output_size);
}

CK_RV C_DigestUpdate(CK_SESSION_HANDLE session, CK_BYTE* part, CK_ULONG size) {
    return update(Use::digest, session, {part, size});
}

CK_RV C_DigestKey(CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE key) {
    return advance(Use::digest, handle, [&](Session& session, Running& running, CK_RV& /*result*/) {
        const emulator::ObjectPointer found = session.partition().find(key);
        if (!found) throw Error(CKR_KEY_HANDLE_INVALID, "there is no such key");
        const Attributes& attributes = found->attributes();
        emulator::require(attributes.number(CKA_CLASS) == CKO_SECRET_KEY, CKR_KEY_INDIGESTIBLE,
                          "only a secret key can be digested");
        emulator::require(!emulator::is_locked(attributes), CKR_USER_NOT_LOGGED_IN, "a stored key needs a login");
        const ByteView secret = attributes.bytes(CKA_VALUE);
        admit_digest(session.partition(), *found);
        running.call->update(next_part(running, {secret.data(), secret.size()}), {});
        return running.has_parts = running.holds_secret = true;
    });
}

CK_RV C_DigestFinal(CK_SESSION_HANDLE session, CK_BYTE* output, CK_ULONG* output_size) {
    return produce(__func__, Use::digest, session, std::nullopt, output, output_size);
}

CK_RV C_DigestEncryptUpdate(CK_SESSION_HANDLE session, CK_BYTE* part, CK_ULONG size, CK_BYTE* output,
                            CK_ULONG* output_size) {
    return update_both(Use::encrypt, Use::digest, session, {part, size}, output, output_size);
}

CK_RV C_DecryptDigestUpdate(CK_SESSION_HANDLE session, CK_BYTE* part, CK_ULONG size, CK_BYTE* output,
                            CK_ULONG* output_size) {
    return update_both(Use::decrypt, Use::digest, session, {part, size}, output, output_size);
}

CK_RV C_SignEncryptUpdate(CK_SESSION_HANDLE session, CK_BYTE* part, CK_ULONG size, CK_BYTE* output,
                          CK_ULONG* output_size) {
    return update_both(Use::encrypt, Use::sign, session, {part, size}, output, output_size);
}

CK_RV C_DecryptVerifyUpdate(CK_SESSION_HANDLE session, CK_BYTE* part, CK_ULONG size, CK_BYTE* output,
                            CK_ULONG* output_size) {
    return update_both(Use::decrypt, Use::verify, session, {part, size}, output, output_size);
}

} // namespace clhsm::pkcs11::embedded
