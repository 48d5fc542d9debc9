// Luna's table of extensions, and those for what clhsm does not have: PEDs, cloning, firmware, secure channels and the
// like. A program that is linked to one by name could not start if the name were missing.
#include "clhsm/luna_functions.h"
#include "pkcs11/module/lifecycle.h"

// The caller of a C function clears its own arguments away, so one that reads none need not declare them.
#define N(name) \
    extern "C" CK_RV CA_##name(...) { return clhsm::pkcs11::answer(CKR_FUNCTION_NOT_SUPPORTED); }
#define CLHSM_ELSEWHERE(name)
#define CLHSM_ADDRESS(name) CA_##name,

// clang-format off
CLHSM_LUNA_FUNCTIONS(CLHSM_ELSEWHERE, N)
// These are not in the table.
N(AssignKey) N(Bip32ExportPublicKey) N(Bip32ImportPublicKey) N(CloseApplicationIDForContainerV2)
N(CloseApplicationIDV2) N(ConnectRemotePED) N(CreateContainerWithPolicy) N(DisconnectRemotePED)
N(Get) N(GetApplicationID) N(GetPartitionPolicyTemplate) N(IncrementFailedAuthCount) N(InitToken) N(MigrateKeys)
N(MigrationCloseSession) N(MigrationContinueSessionNegotiation) N(MigrationStartSessionNegotiation)
N(OpenApplicationIDForContainerV2) N(OpenApplicationIDV2) N(OpenSessionWithAppIDV2) N(RandomizeApplicationID)
N(ResetAuthorizationData) N(STCGetAdminPID) N(STCGetClientInfoV2) N(STCGetPID) N(STCRegisterV2) N(SessionCancel)
N(SetApplicationIDV2) N(TamperClear)

CK_RV CA_GetFunctionList(CK_SFNT_CA_FUNCTION_LIST** list) {
    // clang-format on
    static constinit CK_SFNT_CA_FUNCTION_LIST all{{2, 40}, CLHSM_LUNA_FUNCTIONS(CLHSM_ADDRESS, CLHSM_ADDRESS)};
    return clhsm::pkcs11::guarded([&] { clhsm::pkcs11::required(list) = &all; });
}

CK_RV CA_EncapsulateKey(CK_SESSION_HANDLE handle, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key,
                        CK_ATTRIBUTE* attributes, CK_ULONG count, CK_BYTE* ciphertext, CK_ULONG* ciphertext_size,
                        CK_OBJECT_HANDLE* made) {
    return C_EncapsulateKey(handle, mechanism, key, attributes, count, ciphertext, ciphertext_size, made);
}

CK_RV CA_DecapsulateKey(CK_SESSION_HANDLE handle, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key,
                        CK_ATTRIBUTE* attributes, CK_ULONG count, CK_BYTE* ciphertext, CK_ULONG ciphertext_size,
                        CK_OBJECT_HANDLE* made) {
    return C_DecapsulateKey(handle, mechanism, key, attributes, count, ciphertext, ciphertext_size, made);
}
