#include "pkcs11/module/libp11.h"

#include <dlfcn.h>
#include <execinfo.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

namespace clhsm::pkcs11 {
namespace {

constexpr std::array<CK_KEY_TYPE, 2> known_types{CKK_RSA, CKK_EC};

// libp11 makes all calls of a search from one thread.
thread_local CK_SESSION_HANDLE narrowed_session = CK_INVALID_HANDLE;

bool exports(const char* path, const char* symbol) {
    void* library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) return false;
    const bool is_there = dlsym(library, symbol) != nullptr;
    dlclose(library);
    return is_there;
}

// From 0.4.13 on, the library's own callers can name the key that they want, and may want a list of newer types.
bool is_in_libp11(const void* address) {
    Dl_info found{};
    if (dladdr(address, &found) == 0 || found.dli_fname == nullptr) return false;
    const std::string_view path = found.dli_fname;
    const std::string_view name = path.substr(path.rfind('/') + 1);
    if (name.ends_with("pkcs11.so")) return exports(found.dli_fname, "bind_engine");
    return name.starts_with("libp11.so") && !exports(found.dli_fname, "PKCS11_enumerate_keys_ext");
}

// A proxy, such as p11-kit's, may stand between.
bool is_called_by_libp11() {
    std::array<void*, 16> callers{};
    const int depth = backtrace(callers.data(), callers.size());
    return std::any_of(callers.begin(), callers.begin() + depth, is_in_libp11);
}

bool asks_for_all_keys(const CK_ATTRIBUTE* attributes, CK_ULONG count) {
    CK_OBJECT_CLASS wanted = CKO_DATA;
    if (count == 1 && attributes != nullptr && attributes->type == CKA_CLASS && attributes->pValue != nullptr &&
        attributes->ulValueLen == sizeof wanted)
        std::memcpy(&wanted, attributes->pValue, sizeof wanted);
    return wanted == CKO_PRIVATE_KEY || wanted == CKO_PUBLIC_KEY;
}

// If there is none, a later libp11 may be after the one Edwards key that there is.
bool has_known_key(const Functions& hsm, CK_SESSION_HANDLE session, const CK_ATTRIBUTE& object_class) {
    return std::ranges::any_of(known_types, [&](CK_KEY_TYPE type) {
        std::array wanted{object_class, CK_ATTRIBUTE{CKA_KEY_TYPE, &type, sizeof type}};
        if (hsm.C_FindObjectsInit(session, wanted.data(), wanted.size()) != CKR_OK) return false;
        CK_OBJECT_HANDLE key = CK_INVALID_HANDLE;
        CK_ULONG count = 0;
        const CK_RV code = hsm.C_FindObjects(session, &key, 1, &count);
        return hsm.C_FindObjectsFinal(session) == CKR_OK && code == CKR_OK && count == 1;
    });
}

bool has_other_type(const Functions& hsm, CK_SESSION_HANDLE session, CK_OBJECT_HANDLE key) {
    CK_KEY_TYPE type = 0;
    CK_ATTRIBUTE attribute{CKA_KEY_TYPE, &type, sizeof type};
    return hsm.C_GetAttributeValue(session, key, &attribute, 1) == CKR_OK && std::ranges::count(known_types, type) == 0;
}

} // namespace

CK_RV find_objects_init(const Functions& hsm, CK_SESSION_HANDLE session, CK_ATTRIBUTE* attributes, CK_ULONG count) {
    const bool is_narrowed =
        asks_for_all_keys(attributes, count) && is_called_by_libp11() && has_known_key(hsm, session, *attributes);
    narrowed_session = is_narrowed ? session : CK_INVALID_HANDLE;
    return hsm.C_FindObjectsInit(session, attributes, count);
}

CK_RV find_objects(const Functions& hsm, CK_SESSION_HANDLE session, CK_OBJECT_HANDLE* objects, CK_ULONG room,
                   CK_ULONG* count) {
    while (true) {
        const CK_RV code = hsm.C_FindObjects(session, objects, room, count);
        if (code != CKR_OK || session != narrowed_session) return code;
        // libp11 takes one at a time, to the end.
        if (*count != 1 || !has_other_type(hsm, session, *objects)) {
            if (*count != 1) narrowed_session = CK_INVALID_HANDLE;
            return code;
        }
    }
}

} // namespace clhsm::pkcs11
