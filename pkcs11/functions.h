// The functions that need an HSM behind them: one in this process, or a server's through the transport plug-in.
#pragma once

#include "emulator/error.h"
#include "emulator/settings/client_settings.h"

// Each with the number of its parameters.
// clang-format off
#define CLHSM_SERVED_FUNCTIONS(F) CLHSM_PASSED_ON_FUNCTIONS(F) F(C_FindObjectsInit, 3) F(C_FindObjects, 4)
// Those that the module exports as they are.
#define CLHSM_PASSED_ON_FUNCTIONS(F) \
    F(C_GetSlotList, 3) F(C_GetSlotInfo, 2) F(C_GetTokenInfo, 2) F(C_GetMechanismList, 3) F(C_GetMechanismInfo, 3) \
    F(C_InitToken, 4) F(CA_InitRolePIN, 4) F(C_SetPIN, 5) F(C_OpenSession, 5) F(C_CloseSession, 1) \
    F(C_CloseAllSessions, 1) F(C_GetSessionInfo, 2) F(C_SessionCancel, 2) F(C_Login, 4) F(C_Logout, 1) \
    F(C_SeedRandom, 3) F(C_GenerateRandom, 3) F(CA_GetFirmwareVersion, 4) F(CA_GetHAState, 2) \
    F(C_CreateObject, 4) F(C_CopyObject, 5) F(C_DestroyObject, 2) F(C_GetObjectSize, 3) F(C_GetAttributeValue, 4) \
    F(C_SetAttributeValue, 4) F(C_FindObjectsFinal, 1) \
    F(C_GenerateKey, 5) F(C_GenerateKeyPair, 8) F(C_DeriveKey, 6) F(C_WrapKey, 6) F(C_UnwrapKey, 8) \
    F(C_EncapsulateKey, 8) F(C_DecapsulateKey, 8) \
    F(C_EncryptInit, 3) F(C_Encrypt, 5) F(C_EncryptUpdate, 5) F(C_EncryptFinal, 3) \
    F(C_DecryptInit, 3) F(C_Decrypt, 5) F(C_DecryptUpdate, 5) F(C_DecryptFinal, 3) \
    F(C_DigestInit, 2) F(C_Digest, 5) F(C_DigestUpdate, 3) F(C_DigestKey, 2) F(C_DigestFinal, 3) \
    F(C_SignInit, 3) F(C_Sign, 5) F(C_SignUpdate, 3) F(C_SignFinal, 3) F(C_SignRecoverInit, 3) F(C_SignRecover, 5) \
    F(C_VerifyInit, 3) F(C_Verify, 5) F(C_VerifyUpdate, 3) F(C_VerifyFinal, 3) F(C_VerifyRecoverInit, 3) \
    F(C_VerifyRecover, 5) F(C_DigestEncryptUpdate, 5) F(C_DecryptDigestUpdate, 5) F(C_SignEncryptUpdate, 5) \
    F(C_DecryptVerifyUpdate, 5) F(C_AsyncComplete, 3) F(C_AsyncGetID, 3) F(C_AsyncJoin, 5)
// clang-format on

// NOLINTBEGIN(bugprone-macro-parentheses): these are names
#define CLHSM_SERVED_MEMBER(name, count) decltype(&::name) name;
#define CLHSM_SERVED_DECLARATION(name, count) decltype(::name) name;
#define CLHSM_SERVED_ADDRESS(name, count) name,
// NOLINTEND(bugprone-macro-parentheses)

namespace clhsm::pkcs11 {

constexpr CK_VERSION module_version{CLHSM_VERSION_MAJOR, CLHSM_VERSION_MINOR};

struct Functions {
    CLHSM_SERVED_FUNCTIONS(CLHSM_SERVED_MEMBER)
    const CLHSM_BATCH_FUNCTIONS* batch;
};

namespace embedded {
CLHSM_SERVED_FUNCTIONS(CLHSM_SERVED_DECLARATION)
extern const CLHSM_BATCH_FUNCTIONS batch_functions;
} // namespace embedded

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
