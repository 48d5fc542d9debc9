// Creating, reading, changing and finding objects.
#include "emulator/mechanisms/key_making.h"
#include "emulator/objects/keys.h"
#include "emulator/objects/rules.h"
#include "pkcs11/entry.h"

using namespace clhsm;
using namespace clhsm::pkcs11;

namespace {

CK_RV give_attribute(const Attributes& object, CK_ATTRIBUTE& wanted) {
    const CK_ULONG room = std::exchange(wanted.ulValueLen, CK_UNAVAILABLE_INFORMATION);
    if (emulator::is_hidden(object, wanted.type)) return CKR_ATTRIBUTE_SENSITIVE;
    const std::optional<ByteView> bytes = object.find(wanted.type);
    if (!bytes) return CKR_ATTRIBUTE_TYPE_INVALID;
    if (wanted.pValue != nullptr) {
        if (room < bytes->size()) return CKR_BUFFER_TOO_SMALL;
        std::copy(bytes->begin(), bytes->end(), static_cast<std::uint8_t*>(wanted.pValue));
    }
    wanted.ulValueLen = bytes->size();
    return CKR_OK;
}

} // namespace

// Output pointers are checked first, so that a call that cannot report a new object does not make one.

CK_RV C_CreateObject(CK_SESSION_HANDLE handle, CK_ATTRIBUTE* attributes, CK_ULONG count, CK_OBJECT_HANDLE* output) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        CK_OBJECT_HANDLE& created = required(output);
        created = session.add(emulator::import_key(read_template(attributes, count)));
    });
}

CK_RV C_CopyObject(CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE object, CK_ATTRIBUTE* attributes, CK_ULONG count,
                   CK_OBJECT_HANDLE* output) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        CK_OBJECT_HANDLE& created = required(output);
        created = session.copy(object, read_template(attributes, count));
    });
}

CK_RV C_GenerateKeyPair(CK_SESSION_HANDLE handle, CK_MECHANISM* mechanism, CK_ATTRIBUTE* public_attributes,
                        CK_ULONG public_count, CK_ATTRIBUTE* private_attributes, CK_ULONG private_count,
                        CK_OBJECT_HANDLE* public_output, CK_OBJECT_HANDLE* private_output) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        CK_OBJECT_HANDLE& public_key = required(public_output);
        CK_OBJECT_HANDLE& private_key = required(private_output);
        const std::vector<CK_OBJECT_HANDLE> pair = session.partition().add(
            session.caller(),
            emulator::generate_key_pair(required(mechanism), read_template(public_attributes, public_count),
                                        read_template(private_attributes, private_count)));
        public_key = pair.front();
        private_key = pair.back();
    });
}

CK_RV C_DeriveKey(CK_SESSION_HANDLE handle, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE base, CK_ATTRIBUTE* attributes,
                  CK_ULONG count, CK_OBJECT_HANDLE* output) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        CK_OBJECT_HANDLE& created = required(output);
        created = session.add(emulator::derive_key(required(mechanism), session.partition().find(base),
                                                   read_template(attributes, count)));
    });
}

CK_RV C_DestroyObject(CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE object) {
    return with_session(handle,
                        [&](Hsm& /*hsm*/, Session& session) { session.partition().destroy(session.caller(), object); });
}

CK_RV C_GetObjectSize(CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE object, CK_ULONG* size) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        required(size) = session.object(object)->attributes().encode().size();
    });
}

CK_RV C_GetAttributeValue(CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE object, CK_ATTRIBUTE* attributes, CK_ULONG count) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        const emulator::ObjectPointer found = session.object(object);
        CK_RV result = CKR_OK;
        for (CK_ATTRIBUTE& wanted : array_of(attributes, count)) {
            // One that cannot be given does not stop the others.
            if (const CK_RV code = give_attribute(found->attributes(), wanted); result == CKR_OK) result = code;
        }
        return result;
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
