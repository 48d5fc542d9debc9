// Creating, wrapping, reading, changing and finding objects.
#include "emulator/objects/rules.h"
#include "emulator/sessions/key_making.h"
#include "pkcs11/embedded/functions.h"

namespace clhsm::pkcs11::embedded {
namespace {

Attributes read_attributes(std::span<const CK_ATTRIBUTE> checked, const emulator::Dialect& dialect) {
    Attributes result;
    for (const CK_ATTRIBUTE& attribute : checked) {
        if (emulator::holds_template(attribute.type)) {
            result.agree_on(attribute.type, read_attributes(nested_template(attribute), dialect).encoded());
        } else {
            emulator::add_canonical(result, attribute.type, value_of(attribute), dialect);
        }
    }
    return result;
}

} // namespace

Attributes read_template(const Context& context, const CK_ATTRIBUTE* attributes, CK_ULONG count) {
    return read_attributes(checked_template(attributes, count), context.dialect);
}

// Output pointers are checked first, so that a call that cannot report a new object does not make one.

CK_RV C_CreateObject(const Context& context, CK_SESSION_HANDLE handle, CK_ATTRIBUTE* attributes, CK_ULONG count,
                     CK_OBJECT_HANDLE* output) {
    const auto session = context.hsm.session(handle);
    CK_OBJECT_HANDLE& created = required(output);
    created = emulator::create_object(*session, read_template(context, attributes, count));
    return CKR_OK;
}

CK_RV C_CopyObject(const Context& context, CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE object, CK_ATTRIBUTE* attributes,
                   CK_ULONG count, CK_OBJECT_HANDLE* output) {
    const auto session = context.hsm.session(handle);
    CK_OBJECT_HANDLE& created = required(output);
    created = emulator::copy_object(*session, object, read_template(context, attributes, count));
    return CKR_OK;
}

CK_RV C_GenerateKey(const Context& context, CK_SESSION_HANDLE handle, const MechanismArgument& mechanism,
                    CK_ATTRIBUTE* attributes, CK_ULONG count, CK_OBJECT_HANDLE* output) {
    const auto session = context.hsm.session(handle);
    CK_OBJECT_HANDLE& created = required(output);
    created = emulator::generate(*session, required(mechanism), {read_template(context, attributes, count)}).front();
    return CKR_OK;
}

CK_RV C_GenerateKeyPair(const Context& context, CK_SESSION_HANDLE handle, const MechanismArgument& mechanism,
                        CK_ATTRIBUTE* public_attributes, CK_ULONG public_count, CK_ATTRIBUTE* private_attributes,
                        CK_ULONG private_count, CK_OBJECT_HANDLE* public_output, CK_OBJECT_HANDLE* private_output) {
    const auto session = context.hsm.session(handle);
    CK_OBJECT_HANDLE& public_key = required(public_output);
    CK_OBJECT_HANDLE& private_key = required(private_output);
    const std::vector<CK_OBJECT_HANDLE> pair =
        emulator::generate(*session, required(mechanism),
                           {read_template(context, public_attributes, public_count),
                            read_template(context, private_attributes, private_count)});
    public_key = pair.front();
    private_key = pair.back();
    return CKR_OK;
}

CK_RV C_DeriveKey(const Context& context, CK_SESSION_HANDLE handle, const MechanismArgument& mechanism,
                  CK_OBJECT_HANDLE base, CK_ATTRIBUTE* attributes, CK_ULONG count, CK_OBJECT_HANDLE* output) {
    const auto session = context.hsm.session(handle);
    CK_OBJECT_HANDLE& created = required(output);
    created = emulator::derive_key(*session, required(mechanism), base, read_template(context, attributes, count));
    return CKR_OK;
}

CK_RV C_UnwrapKey(const Context& context, CK_SESSION_HANDLE handle, const MechanismArgument& mechanism,
                  CK_OBJECT_HANDLE unwrapping_key, CK_BYTE* wrapped, CK_ULONG wrapped_size, CK_ATTRIBUTE* attributes,
                  CK_ULONG count, CK_OBJECT_HANDLE* output) {
    const auto session = context.hsm.session(handle);
    CK_OBJECT_HANDLE& created = required(output);
    created = emulator::unwrap_key(*session, required(mechanism), unwrapping_key, array_of(wrapped, wrapped_size),
                                   read_template(context, attributes, count));
    return CKR_OK;
}

CK_RV C_WrapKey(const Context& context, CK_SESSION_HANDLE handle, const MechanismArgument& mechanism,
                CK_OBJECT_HANDLE wrapping_key, CK_OBJECT_HANDLE key, CK_BYTE* output, CK_ULONG* output_size) {
    const auto session = context.hsm.session(handle);
    const ByteSpan room = output_room(output, output_size);
    *output_size = emulator::wrap_key(*session, required(mechanism), wrapping_key, key, room);
    return output != nullptr && *output_size > room.size() ? CKR_BUFFER_TOO_SMALL : CKR_OK;
}

CK_RV C_EncapsulateKey(const Context& context, CK_SESSION_HANDLE handle, const MechanismArgument& mechanism,
                       CK_OBJECT_HANDLE key, CK_ATTRIBUTE* attributes, CK_ULONG count, CK_BYTE* ciphertext,
                       CK_ULONG* ciphertext_size, CK_OBJECT_HANDLE* output) {
    const auto session = context.hsm.session(handle);
    const ByteSpan room = output_room(ciphertext, ciphertext_size);
    if (ciphertext != nullptr) required(output);
    const emulator::Encapsulated made =
        emulator::encapsulate_key(*session, required(mechanism), key, read_template(context, attributes, count), room);
    *ciphertext_size = made.size;
    if (made.size > room.size()) return ciphertext != nullptr ? CKR_BUFFER_TOO_SMALL : CKR_OK;
    required(output) = made.key;
    return CKR_OK;
}

CK_RV C_DecapsulateKey(const Context& context, CK_SESSION_HANDLE handle, const MechanismArgument& mechanism,
                       CK_OBJECT_HANDLE key, CK_ATTRIBUTE* attributes, CK_ULONG count, CK_BYTE* ciphertext,
                       CK_ULONG ciphertext_size, CK_OBJECT_HANDLE* output) {
    const auto session = context.hsm.session(handle);
    CK_OBJECT_HANDLE& created = required(output);
    created = emulator::decapsulate_key(*session, required(mechanism), key, read_template(context, attributes, count),
                                        array_of(ciphertext, ciphertext_size));
    return CKR_OK;
}

CK_RV C_DestroyObject(const Context& context, CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE object) {
    const auto session = context.hsm.session(handle);
    session->partition().objects().destroy(session->caller(), object);
    return CKR_OK;
}

CK_RV C_GetObjectSize(const Context& context, CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE object, CK_ULONG* size) {
    const auto session = context.hsm.session(handle);
    required(size) = session->object(object)->attributes().encoded().size();
    return CKR_OK;
}

CK_RV C_GetAttributeValue(const Context& context, CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE object,
                          CK_ATTRIBUTE* attributes, CK_ULONG count) {
    const auto session = context.hsm.session(handle);
    const emulator::ObjectPointer found = session->object_to_show(object);
    return give_attributes(found->attributes(), array_of(attributes, count),
                           [&](CK_ATTRIBUTE_TYPE type) { return is_hidden(found->attributes(), type); });
}

CK_RV C_SetAttributeValue(const Context& context, CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE object,
                          CK_ATTRIBUTE* attributes, CK_ULONG count) {
    const auto session = context.hsm.session(handle);
    session->partition().objects().edit(session->caller(), object, read_template(context, attributes, count));
    return CKR_OK;
}

CK_RV C_FindObjectsInit(const Context& context, CK_SESSION_HANDLE handle, CK_ATTRIBUTE* attributes, CK_ULONG count) {
    const auto session = context.hsm.session(handle);
    const Attributes wanted = read_template(context, attributes, count);
    session->operations().start_search(context.dialect, [&] { return session->partition().objects().search(wanted); });
    return CKR_OK;
}

CK_RV C_FindObjects(const Context& context, CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE* objects, CK_ULONG room,
                    CK_ULONG* output) {
    const auto session = context.hsm.session(handle);
    CK_ULONG& count = required(output);
    count = session->operations().continue_search(array_of(objects, room));
    return CKR_OK;
}

CK_RV C_FindObjectsFinal(const Context& context, CK_SESSION_HANDLE handle) {
    const auto session = context.hsm.session(handle);
    session->operations().end_search();
    return CKR_OK;
}

} // namespace clhsm::pkcs11::embedded
