// The function lists, and the calls that find them. These work before C_Initialize.
#include "pkcs11/module/lifecycle.h"

using namespace clhsm;
using namespace clhsm::pkcs11;

namespace {

// Each list's C_GetInfo reports that list's version, since clients check one against the other.
template <CK_BYTE major, CK_BYTE minor>
CK_RV get_info(CK_INFO* output) {
    return guarded([&] {
        require_initialized();
        CK_INFO& info = required(output);
        info.cryptokiVersion = {major, minor};
        pad(info.manufacturerID, "clhsm");
        info.flags = 0;
        pad(info.libraryDescription, "clhsm PKCS#11 module");
        info.libraryVersion = module_version;
    });
}

// A strict client of an older version refuses flags that it does not know.
CK_RV get_token_info_before_3_2(CK_SLOT_ID slot, CK_TOKEN_INFO* info) {
    const CK_RV code = C_GetTokenInfo(slot, info);
    if (code == CKR_OK) info->flags &= ~CKF_ASYNC_SESSION_SUPPORTED;
    return code;
}

template <CK_BYTE major, CK_BYTE minor, class List>
constexpr List with_version(List list) {
    list.version = {major, minor};
    list.C_GetInfo = get_info<major, minor>;
    if (major < 3 || minor < 2) list.C_GetTokenInfo = get_token_info_before_3_2;
    return list;
}

#define CLHSM_ADDRESS(name) name,
constexpr CK_FUNCTION_LIST_3_0 all_of_3_0{{}, CLHSM_FUNCTIONS_3_0(CLHSM_ADDRESS)};

// Not const: some clients patch the list that they are given.
constinit auto functions_2_40 = with_version<2, 40>(CK_FUNCTION_LIST{{}, CLHSM_FUNCTIONS_2_40(CLHSM_ADDRESS)});
constinit auto functions_3_0 = with_version<3, 0>(all_of_3_0);
constinit auto functions_3_1 = with_version<3, 1>(all_of_3_0);
constinit auto functions_3_2 = with_version<3, 2>(CK_FUNCTION_LIST_3_2{{}, CLHSM_FUNCTIONS_3_2(CLHSM_ADDRESS)});

std::span<CK_INTERFACE> interfaces() {
    const auto offer = [](const char* name, const void* functions) {
        return CK_INTERFACE{reinterpret_cast<decltype(CK_INTERFACE::pInterfaceName)>(const_cast<char*>(name)),
                            const_cast<void*>(functions), 0};
    };
    static std::array all{offer("PKCS 11", &functions_3_2), offer("PKCS 11", &functions_3_1),
                          offer("PKCS 11", &functions_3_0), offer("PKCS 11", &functions_2_40),
                          offer(CLHSM_BATCH_INTERFACE, &batch_functions)};
    return all;
}

bool is_wanted(const CK_INTERFACE& offered, const CK_UTF8CHAR* name, const CK_VERSION* version, CK_FLAGS flags) {
    const auto& has = *static_cast<const CK_VERSION*>(offered.pFunctionList);
    return (name == nullptr || std::strcmp(reinterpret_cast<const char*>(name),
                                           reinterpret_cast<const char*>(offered.pInterfaceName)) == 0) &&
           (version == nullptr || (version->major == has.major && version->minor == has.minor)) &&
           (offered.flags & flags) == flags;
}

} // namespace

CK_RV C_GetInfo(CK_INFO* info) { return get_info<2, 40>(info); }

CK_RV C_GetFunctionList(CK_FUNCTION_LIST** function_list) {
    return guarded([&] { required(function_list) = &functions_2_40; });
}

CK_RV C_GetInterfaceList(CK_INTERFACE* list, CK_ULONG* count) {
    return guarded([&] { return give_list(interfaces(), list, count); });
}

CK_RV C_GetInterface(CK_UTF8CHAR* name, CK_VERSION* version, CK_INTERFACE** found, CK_FLAGS flags) {
    return guarded([&] {
        for (CK_INTERFACE& offered : interfaces()) {
            if (!is_wanted(offered, name, version, flags)) continue;
            required(found) = &offered;
            return;
        }
        throw Error(CKR_ARGUMENTS_BAD, "the module has no such interface");
    });
}
