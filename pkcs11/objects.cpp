// Creating, wrapping, reading, changing and finding objects.
#include "emulator/objects/rules.h"
#include "emulator/sessions/key_making.h"
#include "pkcs11/entry.h"

namespace clhsm::pkcs11::embedded {

// Output pointers are checked first, so that a call that cannot report a new object does not make one.

CK_RV C_CreateObject(CK_SESSION_HANDLE handle, CK_ATTRIBUTE* attributes, CK_ULONG count, CK_OBJECT_HANDLE* output) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        CK_OBJECT_HANDLE& created = required(output);
        created = emulator::create_object(session, read_template(attributes, count));
    });
}

CK_RV C_CopyObject(CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE object, CK_ATTRIBUTE* attributes, CK_ULONG count,
                   CK_OBJECT_HANDLE* output) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        CK_OBJECT_HANDLE& created = required(output);
        created = emulator::copy_object(session, object, read_template(attributes, count));
    });
}

CK_RV C_GenerateKey(CK_SESSION_HANDLE handle, CK_MECHANISM* mechanism, CK_ATTRIBUTE* attributes, CK_ULONG count,
                    CK_OBJECT_HANDLE* output) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        CK_OBJECT_HANDLE& created = required(output);
        created = emulator::generate(session, required(mechanism), {read_template(attributes, count)}).front();
    });
}

CK_RV C_GenerateKeyPair(CK_SESSION_HANDLE handle, CK_MECHANISM* mechanism, CK_ATTRIBUTE* public_attributes,
                        CK_ULONG public_count, CK_ATTRIBUTE* private_attributes, CK_ULONG private_count,
                        CK_OBJECT_HANDLE* public_output, CK_OBJECT_HANDLE* private_output) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        CK_OBJECT_HANDLE& public_key = required(public_output);
        CK_OBJECT_HANDLE& private_key = required(private_output);
        const std::vector<CK_OBJECT_HANDLE> pair = emulator::generate(
            session, required(mechanism),
            {read_template(public_attributes, public_count), read_template(private_attributes, private_count)});
        public_key = pair.front();
        private_key = pair.back();
    });
}

CK_RV C_DeriveKey(CK_SESSION_HANDLE handle, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE base, CK_ATTRIBUTE* attributes,
                  CK_ULONG count, CK_OBJECT_HANDLE* output) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        CK_OBJECT_HANDLE& created = required(output);
        created = emulator::derive_key(session, required(mechanism), base, read_template(attributes, count));
    });
}

CK_RV C_UnwrapKey(CK_SESSION_HANDLE handle, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE unwrapping_key, CK_BYTE* wrapped,
                  CK_ULONG wrapped_size, CK_ATTRIBUTE* attributes, CK_ULONG count, CK_OBJECT_HANDLE* output) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        CK_OBJECT_HANDLE& created = required(output);
        created = emulator::unwrap_key(session, required(mechanism), unwrapping_key, array_of(wrapped, wrapped_size),
                                       read_template(attributes, count));
    });
}

CK_RV C_WrapKey(CK_SESSION_HANDLE handle, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE wrapping_key, CK_OBJECT_HANDLE key,
                CK_BYTE* output, CK_ULONG* output_size) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        const ByteSpan room = output_room(output, output_size);
        *output_size = emulator::wrap_key(session, required(mechanism), wrapping_key, key, room);
        return output != nullptr && *output_size > room.size() ? CKR_BUFFER_TOO_SMALL : CKR_OK;
    });
}

CK_RV C_EncapsulateKey(CK_SESSION_HANDLE handle, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key,
                       CK_ATTRIBUTE* attributes, CK_ULONG count, CK_BYTE* ciphertext, CK_ULONG* ciphertext_size,
                       CK_OBJECT_HANDLE* output) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        const ByteSpan room = output_room(ciphertext, ciphertext_size);
        if (ciphertext != nullptr) required(output);
        const emulator::Encapsulated made =
            emulator::encapsulate_key(session, required(mechanism), key, read_template(attributes, count), room);
        *ciphertext_size = made.size;
        if (made.size > room.size()) return ciphertext != nullptr ? CKR_BUFFER_TOO_SMALL : CKR_OK;
        required(output) = made.key;
        return CKR_OK;
    });
}

CK_RV C_DecapsulateKey(CK_SESSION_HANDLE handle, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key,
                       CK_ATTRIBUTE* attributes, CK_ULONG count, CK_BYTE* ciphertext, CK_ULONG ciphertext_size,
                       CK_OBJECT_HANDLE* output) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        CK_OBJECT_HANDLE& created = required(output);
        created = emulator::decapsulate_key(session, required(mechanism), key, read_template(attributes, count),
                                            array_of(ciphertext, ciphertext_size));
    });
}

CK_RV C_DestroyObject(CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE object) {
    return with_session(handle,
                        [&](Hsm& /*hsm*/, Session& session) { session.partition().destroy(session.caller(), object); });
}

CK_RV C_GetObjectSize(CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE object, CK_ULONG* size) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        required(size) = session.object(object)->attributes().encoded().size();
    });
}

CK_RV C_GetAttributeValue(CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE object, CK_ATTRIBUTE* attributes, CK_ULONG count) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        const emulator::ObjectPointer found = session.object(object);
        return give_attributes(found->attributes(), array_of(attributes, count),
                               [&](CK_ATTRIBUTE_TYPE type) { return is_hidden(found->attributes(), type); });
    });
}

CK_RV C_SetAttributeValue(CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE object, CK_ATTRIBUTE* attributes, CK_ULONG count) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        session.partition().edit(session.caller(), object, read_template(attributes, count));
    });
}

CK_RV C_FindObjectsInit(CK_SESSION_HANDLE handle, CK_ATTRIBUTE* attributes, CK_ULONG count) {
    return with_session(
        handle, [&](Hsm& /*hsm*/, Session& session) { session.start_search(read_template(attributes, count)); });
}

CK_RV C_FindObjects(CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE* objects, CK_ULONG room, CK_ULONG* output) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        CK_ULONG& count = required(output);
        count = session.continue_search(array_of(objects, room));
    });
}

CK_RV C_FindObjectsFinal(CK_SESSION_HANDLE handle) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) { session.end_search(); });
}

} // namespace clhsm::pkcs11::embedded
