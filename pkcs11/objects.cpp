// Creating, wrapping, reading, changing and finding objects.
#include "emulator/key_making.h"
#include "emulator/objects/rules.h"
#include "pkcs11/entry.h"

using namespace clhsm;
using namespace clhsm::pkcs11;

namespace {

CK_RV give_bytes(ByteView bytes, CK_ATTRIBUTE& wanted) {
    const CK_ULONG room = std::exchange(wanted.ulValueLen, CK_UNAVAILABLE_INFORMATION);
    if (wanted.pValue != nullptr) {
        if (room < bytes.size()) return CKR_BUFFER_TOO_SMALL;
        std::copy(bytes.begin(), bytes.end(), static_cast<std::uint8_t*>(wanted.pValue));
    }
    wanted.ulValueLen = bytes.size();
    return CKR_OK;
}

// The caller's array receives the types, and each of its elements is filled as a request of its own would be.
CK_RV give_template(const Attributes& inner, CK_ATTRIBUTE& wanted) {
    std::vector<Attributes::Entry> entries;
    for (const Attributes::Entry entry : inner) entries.push_back(entry);
    const CK_ULONG room = std::exchange(wanted.ulValueLen, entries.size() * sizeof wanted);
    if (wanted.pValue == nullptr) return CKR_OK;
    if (room < wanted.ulValueLen) {
        wanted.ulValueLen = CK_UNAVAILABLE_INFORMATION;
        return CKR_BUFFER_TOO_SMALL;
    }
    const auto elements = array_of(static_cast<CK_ATTRIBUTE*>(wanted.pValue), entries.size());
    // Callers that name the types themselves have sized their buffers for that order.
    const bool is_named = std::is_permutation(entries.begin(), entries.end(), elements.begin(),
                                              [](const auto& a, const auto& b) { return a.type == b.type; });
    CK_RV result = CKR_OK;
    for (std::size_t i = 0; i < entries.size(); i++) {
        if (!is_named) elements[i].type = entries[i].type;
        if (const CK_RV code = give_bytes(inner.bytes(elements[i].type), elements[i]); code != CKR_OK) result = code;
    }
    return result;
}

CK_RV give_attribute(const Attributes& object, CK_ATTRIBUTE& wanted) {
    const bool is_hidden = emulator::is_hidden(object, wanted.type);
    if (is_hidden || !object.has(wanted.type)) {
        wanted.ulValueLen = CK_UNAVAILABLE_INFORMATION;
        return is_hidden ? CKR_ATTRIBUTE_SENSITIVE : CKR_ATTRIBUTE_TYPE_INVALID;
    }
    if (emulator::holds_template(wanted.type)) return give_template(object.nested(wanted.type), wanted);
    return give_bytes(object.bytes(wanted.type), wanted);
}

} // namespace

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
