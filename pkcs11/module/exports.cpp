// The exported functions that need an HSM. Each passes its call to the one that C_Initialize chose.
#include "pkcs11/module/libp11.h"
#include "pkcs11/module/lifecycle.h"

#include <tuple>

namespace clhsm::pkcs11 {
namespace {

template <class... Parameters>
std::tuple<Parameters...> parameters_of(CK_RV (*)(Parameters...));

template <auto member, class... Parameters>
CK_RV on_batches(Parameters... arguments) {
    return (served().batch->*member)(arguments...);
}

} // namespace

using Batches = CLHSM_BATCH_FUNCTIONS;
constexpr Batches batch_functions{{CLHSM_BATCH_VERSION_MAJOR, CLHSM_BATCH_VERSION_MINOR},
                                  on_batches<&Batches::Run>,
                                  on_batches<&Batches::AllocateBuffer>,
                                  on_batches<&Batches::FreeBuffer>,
                                  on_batches<&Batches::GetDevice>,
                                  last_error,
                                  on_batches<&Batches::Submit>,
                                  on_batches<&Batches::Complete>,
                                  on_batches<&Batches::GetDescriptor>,
                                  on_batches<&Batches::WarmUp>};

} // namespace clhsm::pkcs11

// NOLINTBEGIN(bugprone-macro-parentheses): these are names and types
#define CLHSM_EACH_1(F, name) F(name, 0)
#define CLHSM_EACH_2(F, name) CLHSM_EACH_1(F, name), F(name, 1)
#define CLHSM_EACH_3(F, name) CLHSM_EACH_2(F, name), F(name, 2)
#define CLHSM_EACH_4(F, name) CLHSM_EACH_3(F, name), F(name, 3)
#define CLHSM_EACH_5(F, name) CLHSM_EACH_4(F, name), F(name, 4)
#define CLHSM_EACH_6(F, name) CLHSM_EACH_5(F, name), F(name, 5)
#define CLHSM_EACH_8(F, name) CLHSM_EACH_6(F, name), F(name, 6), F(name, 7)
#define CLHSM_PARAMETER(name, n) std::tuple_element_t<n, decltype(clhsm::pkcs11::parameters_of(name))> argument_##n
#define CLHSM_ARGUMENT(name, n) argument_##n
#define CLHSM_EXPORT(name, count) \
    extern "C" CK_RV name(CLHSM_EACH_##count(CLHSM_PARAMETER, name)) { \
        return clhsm::pkcs11::served().name(CLHSM_EACH_##count(CLHSM_ARGUMENT, name)); \
    }
// NOLINTEND(bugprone-macro-parentheses)

CLHSM_PASSED_ON_FUNCTIONS(CLHSM_EXPORT)

CK_RV C_FindObjectsInit(CK_SESSION_HANDLE handle, CK_ATTRIBUTE* attributes, CK_ULONG count) {
    return clhsm::pkcs11::find_objects_init(clhsm::pkcs11::served(), handle, attributes, count);
}

CK_RV C_FindObjects(CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE* objects, CK_ULONG room, CK_ULONG* count) {
    return clhsm::pkcs11::find_objects(clhsm::pkcs11::served(), handle, objects, room, count);
}

// Each role has one user, so the name says nothing more.
CK_RV C_LoginUser(CK_SESSION_HANDLE handle, CK_USER_TYPE role, CK_UTF8CHAR* pin, CK_ULONG pin_size,
                  CK_UTF8CHAR* /*name*/, CK_ULONG /*name_size*/) {
    return C_Login(handle, role, pin, pin_size);
}

CK_RV C_InitPIN(CK_SESSION_HANDLE handle, CK_UTF8CHAR* pin, CK_ULONG pin_size) {
    return CA_InitRolePIN(handle, CKU_USER, pin, pin_size);
}

CK_RV CA_ResetPIN(CK_SESSION_HANDLE handle, CK_CHAR* pin, CK_ULONG pin_size) {
    return C_InitPIN(handle, pin, pin_size);
}
