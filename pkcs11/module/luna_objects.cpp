// Luna's extensions that are made of other calls, and so work alike in process and through a server.
#include "emulator/store/login.h"
#include "pkcs11/module/lifecycle.h"
#include "support/handles.h"

using namespace clhsm;
using namespace clhsm::pkcs11;
using emulator::require;

namespace {

// The reason must outlast the calls that tidy up.
void require_ok(CK_RV code) {
    if (code != CKR_OK) throw Error(code, last_error());
}

CK_SESSION_INFO info_of(CK_SESSION_HANDLE session) {
    CK_SESSION_INFO info{};
    require_ok(C_GetSessionInfo(session, &info));
    return info;
}

// In a session of its own, since the caller's may be searching. It adds up to `most` to `found`.
void search(CK_SLOT_ID slot, CK_ATTRIBUTE wanted, std::size_t most, std::vector<CK_OBJECT_HANDLE>& found) {
    CK_SESSION_HANDLE session = CK_INVALID_HANDLE;
    require_ok(C_OpenSession(slot, CKF_SERIAL_SESSION | CKF_RW_SESSION, nullptr, nullptr, &session));
    const ScopeExit close([&] { C_CloseSession(session); });
    require_ok(served().C_FindObjectsInit(session, &wanted, 1));
    const std::size_t before = found.size();
    CK_ULONG count = 0;
    found.resize(before + most);
    require_ok(served().C_FindObjects(session, found.data() + before, most, &count));
    found.resize(before + count);
}

std::vector<CK_OBJECT_HANDLE> all_keys(CK_SESSION_HANDLE session) {
    const CK_SLOT_ID slot = info_of(session).slotID;
    std::vector<CK_OBJECT_HANDLE> keys;
    for (CK_OBJECT_CLASS kind : {CKO_SECRET_KEY, CKO_PRIVATE_KEY, CKO_PUBLIC_KEY})
        search(slot, {CKA_CLASS, &kind, sizeof kind}, max_listed_objects + 1, keys);
    return keys;
}

std::vector<ByteView> read_passwords(CKA_SIM_AUTH_FORM form, CK_ULONG count, const CK_ULONG* sizes,
                                     CK_BYTE* const* passwords) {
    require(form == CKA_SIM_NO_AUTHORIZATION || form == CKA_SIM_PASSWORD, CKR_SIM_AUTHFORM_INVALID,
            "a blob has passwords or no authorisation");
    require((form == CKA_SIM_PASSWORD) == (count != 0) && count <= emulator::max_blob_passwords, CKR_ARGUMENTS_BAD,
            "CKA_SIM_PASSWORD takes 1 to 16 passwords, and CKA_SIM_NO_AUTHORIZATION none");
    std::vector<ByteView> all;
    for (CK_ULONG place = 0; place < count; place++) {
        all.emplace_back(array_of(array_of(passwords, count)[place], array_of(sizes, count)[place]));
        require(!all.back().empty() && all.back().size() <= emulator::max_pin_size, CKR_ARGUMENTS_BAD,
                "a password has 1 to 255 bytes");
    }
    return all;
}

} // namespace

// The objects are destroyed only once the caller has the blob, so that no failure can lose both.
CK_RV CA_SIMExtract(CK_SESSION_HANDLE session, CK_ULONG count, CK_OBJECT_HANDLE* objects, CK_ULONG password_count,
                    CK_ULONG passwords_needed, CKA_SIM_AUTH_FORM form, CK_ULONG* password_sizes, CK_BYTE** passwords,
                    CK_BBOOL destroys, CK_ULONG* blob_size, CK_BYTE* blob) {
    return guarded([&] {
        require_initialized();
        const emulator::BlobPasswords guard{read_passwords(form, password_count, password_sizes, passwords),
                                            passwords_needed};
        std::vector<CK_OBJECT_HANDLE> keys = count == 0 ? all_keys(session) : std::vector<CK_OBJECT_HANDLE>();
        const std::span listed = count == 0 ? listed_objects(keys.data(), keys.size()) : listed_objects(objects, count);
        require_ok(served().extract_objects(session, listed, guard, blob, blob_size));
        if (blob != nullptr && destroys != CK_FALSE)
            require_ok(CA_DestroyMultipleObjects(session, listed.size(), listed.data(), &count));
    });
}

CK_RV CA_SIMInsert(CK_SESSION_HANDLE session, CK_ULONG password_count, CKA_SIM_AUTH_FORM form, CK_ULONG* password_sizes,
                   CK_BYTE** passwords, CK_ULONG blob_size, CK_BYTE* blob, CK_ULONG* count, CK_OBJECT_HANDLE* objects) {
    return guarded([&] {
        require_initialized();
        require(blob_size <= emulator::max_blob_size, CKR_SIM_CORRUPT_DATA, "a blob has at most 256 KiB");
        return served().insert_objects(session, array_of(blob, blob_size),
                                       read_passwords(form, password_count, password_sizes, passwords), objects, count);
    });
}

CK_RV CA_DeriveKeyAndWrap(CK_SESSION_HANDLE session, CK_MECHANISM* derivation, CK_OBJECT_HANDLE base,
                          CK_ATTRIBUTE* attributes, CK_ULONG count, CK_MECHANISM* wrapping,
                          CK_OBJECT_HANDLE wrapping_key, CK_BYTE* wrapped, CK_ULONG* wrapped_size) {
    return guarded([&] {
        require_initialized();
        required(wrapped_size);
        CK_BBOOL no = CK_FALSE;
        CK_BBOOL yes = CK_TRUE;
        std::vector<CK_ATTRIBUTE> wanted{{CKA_TOKEN, &no, sizeof no}, {CKA_DESTROYABLE, &yes, sizeof yes}};
        std::ranges::copy_if(
            checked_template(attributes, count), std::back_inserter(wanted),
            [](const CK_ATTRIBUTE& one) { return one.type != CKA_TOKEN && one.type != CKA_DESTROYABLE; });
        CK_OBJECT_HANDLE key = CK_INVALID_HANDLE;
        require_ok(C_DeriveKey(session, derivation, base, wanted.data(), wanted.size(), &key));
        const ScopeExit destroy([&] { C_DestroyObject(session, key); });
        require_ok(C_WrapKey(session, wrapping, wrapping_key, key, wrapped, wrapped_size));
    });
}

CK_RV CA_GetObjectHandle(CK_SLOT_ID slot, CK_ULONG container, CK_BYTE* ouid, CK_ULONG* type, CK_ULONG* object) {
    return guarded([&] {
        require_initialized();
        require(container == slot, CKR_ARGUMENTS_BAD, "a partition's container number is its slot's");
        std::vector<CK_OBJECT_HANDLE> found;
        search(slot, {CKA_OUID, &required(ouid), emulator::ouid_size}, 1, found);
        require(!found.empty(), CKR_OBJECT_HANDLE_INVALID, "no object that can be seen has that CKA_OUID");
        std::tie(required(type), required(object)) = std::pair(CK_CRYPTOKI_ELEMENT, found.front());
    });
}

CK_RV CA_GetSessionInfo(CK_SESSION_HANDLE session, CK_ULONG* application_high, CK_ULONG* application_low,
                        CK_ULONG* container, CK_ULONG* state) {
    return guarded([&] {
        const CK_SESSION_INFO info = info_of(session);
        std::tie(required(application_high), required(application_low), required(container), required(state)) =
            std::tuple(0, 0, info.slotID, info.state);
    });
}
