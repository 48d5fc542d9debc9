// The functions that need an HSM behind them: one in this process, or a server's through the transport plug-in.
#pragma once

#include "emulator/calls/operations.h"
#include "emulator/sessions/key_blobs.h"
#include "emulator/settings/client_settings.h"

// Each with the number of its parameters.
// clang-format off
#define CLHSM_SERVED_FUNCTIONS(F) CLHSM_SERVED_C_FUNCTIONS(F) \
    F(start_operation, 4) F(update_operation, 2) F(finish_operation, 2) F(extract_objects, 5) F(insert_objects, 5)
#define CLHSM_SERVED_C_FUNCTIONS(F) CLHSM_PASSED_ON_FUNCTIONS(F) F(C_FindObjectsInit, 3) F(C_FindObjects, 4)
// Those that the module exports as they are.
#define CLHSM_PASSED_ON_FUNCTIONS(F) \
    F(C_GetSlotList, 3) F(C_GetSlotInfo, 2) F(C_GetTokenInfo, 2) F(C_GetMechanismList, 3) F(C_GetMechanismInfo, 3) \
    F(C_InitToken, 4) F(CA_InitRolePIN, 4) F(C_SetPIN, 5) F(C_OpenSession, 5) F(C_CloseSession, 1) \
    F(C_CloseAllSessions, 1) F(C_GetSessionInfo, 2) F(C_SessionCancel, 2) F(C_Login, 4) F(C_Logout, 1) \
    F(C_SeedRandom, 3) F(C_GenerateRandom, 3) F(CA_GetFirmwareVersion, 4) F(CA_GetHAState, 2) \
    F(C_CreateObject, 4) F(C_CopyObject, 5) F(C_DestroyObject, 2) F(C_GetObjectSize, 3) F(C_GetAttributeValue, 4) \
    F(C_SetAttributeValue, 4) F(C_FindObjectsFinal, 1) F(CA_DestroyMultipleObjects, 4) F(CA_GetTime, 2) \
    F(C_GenerateKey, 5) F(C_GenerateKeyPair, 8) F(C_DeriveKey, 6) F(C_WrapKey, 6) F(C_UnwrapKey, 8) \
    F(C_EncapsulateKey, 8) F(C_DecapsulateKey, 8) F(C_DigestKey, 2) F(C_AsyncComplete, 3) F(C_AsyncGetID, 3)
// clang-format on

// NOLINTBEGIN(bugprone-macro-parentheses): these are names
#define CLHSM_SERVED_MEMBER(name, count) decltype(&prototypes::name) name;
#define CLHSM_SERVED_DECLARATION(name, count) decltype(pkcs11::prototypes::name) name;
#define CLHSM_SERVED_PROTOTYPE(name, count) using ::name;
#define CLHSM_SERVED_ADDRESS(name, count) name,
// NOLINTEND(bugprone-macro-parentheses)

namespace clhsm::pkcs11 {

constexpr CK_VERSION module_version{CLHSM_VERSION_MAJOR, CLHSM_VERSION_MINOR};

namespace prototypes {
CLHSM_SERVED_C_FUNCTIONS(CLHSM_SERVED_PROTOTYPE)
// The steps that all of an operation's C functions come down to.
CK_RV start_operation(CK_SESSION_HANDLE session, emulator::Use use, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key);
CK_RV update_operation(CK_SESSION_HANDLE session, const emulator::PartCall& call);
CK_RV finish_operation(CK_SESSION_HANDLE session, const emulator::LastCall& call);
// CA_SIMExtract, without the destroying, and CA_SIMInsert.
CK_RV extract_objects(CK_SESSION_HANDLE session, std::span<const CK_OBJECT_HANDLE> objects,
                      const emulator::BlobPasswords& passwords, CK_BYTE* blob, CK_ULONG* blob_size);
CK_RV insert_objects(CK_SESSION_HANDLE session, ByteView blob, std::span<const ByteView> passwords,
                     CK_OBJECT_HANDLE* objects, CK_ULONG* count);
} // namespace prototypes

struct Functions {
    CLHSM_SERVED_FUNCTIONS(CLHSM_SERVED_MEMBER)
    const CLHSM_BATCH_FUNCTIONS* batch;
};

// What the plug-in exports, under this name. It is no public interface: both sides must come from one build.
constexpr const char* transport_symbol = "clhsm_transport";
struct Transport {
    CK_VERSION version;
    // Keeps a failure's reason for GetLastError, and returns its code.
    using Report = CK_RV (*)(CK_RV code, const char* reason) noexcept;
    CK_RV (*start)(const emulator::ClientSettings& settings, Report report) noexcept;
    void (*stop)() noexcept;
    Functions functions;
};

} // namespace clhsm::pkcs11
