/* The table that CA_GetFunctionList gives. Its order differs between Luna's clients. This is that of pycryptoki, with
 * the two functions for KEMs after it. */
#ifndef CLHSM_LUNA_FUNCTIONS_H
#define CLHSM_LUNA_FUNCTIONS_H

#include "luna.h"

/* W marks those that work, and N those that return CKR_FUNCTION_NOT_SUPPORTED. */
/* clang-format off */
#define CLHSM_LUNA_FUNCTIONS(W, N) \
    W(GetFunctionList) N(WaitForSlotEvent) N(InitIndirectToken) N(InitIndirectPIN) W(ResetPIN) W(InitRolePIN) \
    N(InitSlotRolePIN) N(RoleStateGet) N(CreateLoginChallenge) N(CreateContainerLoginChallenge) N(Deactivate) \
    N(FindAdminSlotForSlot) N(TokenInsert) N(TokenInsertNoAuth) N(TokenZeroize) N(TokenDelete) N(OpenSession) \
    N(OpenSessionWithAppID) N(IndirectLogin) N(InitializeRemotePEDVector) N(DeleteRemotePEDVector) \
    N(GetRemotePEDVectorStatus) N(ConfigureRemotePED) N(DismantleRemotePED) N(Restart) N(RestartForContainer) \
    N(CloseApplicationID) N(CloseApplicationIDForContainer) N(OpenApplicationID) N(OpenApplicationIDForContainer) \
    N(SetApplicationID) N(ReadUtilizationMetrics) N(DescribeUtilizationBinId) N(ReadAndResetUtilizationMetrics) \
    N(ReadAllUtilizationCounters) N(SetAuthorizationData) N(AuthorizeKey) N(ManualKCV) N(SetLKCV) N(SetKCV) N(SetRDK) \
    N(SetCloningDomain) N(ClonePrivateKey) N(CloneObject) N(GenerateCloningKEV) N(CloneAsTargetInit) N(CloneAsSource) \
    N(CloneAsTarget) N(SetMofN) N(GenerateMofN) N(GenerateCloneableMofN) N(ModifyMofN) N(CloneMofN) \
    N(CloneModifyMofN) N(ActivateMofN) N(DeactivateMofN) N(GetMofNStatus) N(DuplicateMofN) N(IsMofNEnabled) \
    N(IsMofNRequired) N(GenerateTokenKeys) N(GetTokenCertificateInfo) N(SetTokenCertificateSignature) \
    N(GetModuleList) N(GetModuleInfo) N(LoadModule) N(LoadEncryptedModule) N(UnloadModule) N(PerformModuleCall) \
    N(FirmwareUpdate) N(FirmwareRollback) N(CapabilityUpdate) N(GetUserContainerNumber) N(GetUserContainerName) \
    N(SetUserContainerName) N(GetTokenInsertionCount) N(GetRollbackFirmwareVersion) N(GetFPV) N(GetTPV) \
    N(GetExtendedTPV) W(GetConfigurationElementDescription) N(GetHSMCapabilitySet) N(GetHSMCapabilitySetting) \
    N(GetHSMPolicySet) N(GetHSMPolicySetting) N(GetContainerCapabilitySet) N(GetContainerCapabilitySetting) \
    N(GetContainerPolicySet) N(GetContainerPolicySetting) N(SetTPV) N(SetExtendedTPV) N(SetHSMPolicy) \
    N(SetHSMPolicies) N(SetDestructiveHSMPolicy) N(SetDestructiveHSMPolicies) N(SetContainerPolicy) \
    N(SetContainerPolicies) W(GetTokenCapabilities) N(SetTokenPolicies) W(GetTokenPolicies) N(RetrieveLicenseList) \
    N(QueryLicense) N(GetContainerStatus) N(GetTokenStatus) W(GetSessionInfo) N(GetCVFirmwareVersion) \
    N(ReadCommonStore) N(WriteCommonStore) N(GetPrimarySlot) N(GetSecondarySlot) N(SwitchSecondarySlot) \
    N(CloseSecondarySession) N(CloseAllSecondarySessions) N(ChoosePrimarySlot) N(ChooseSecondarySlot) \
    N(CloneObjectToAllSessions) N(CloneAllObjectsToSession) N(ResetDevice) N(Zeroize) N(FactoryReset) N(SetPedId) \
    N(GetPedId) N(SpRawRead) N(SpRawWrite) N(CheckOperationState) W(DestroyMultipleObjects) N(OpenSecureToken) \
    N(CloseSecureToken) N(ListSecureTokenInit) N(ListSecureTokenUpdate) N(GetSecureElementMeta) N(HAInit) \
    N(HAInitExtended) N(HAGetMasterPublic) N(HAGetLoginChallenge) N(HAAnswerLoginChallenge) N(HALogin) \
    N(HAAnswerMofNChallenge) N(HAActivateMofN) W(GetHAState) N(GetTokenCertificates) N(ExtractMaskedObject) \
    N(InsertMaskedObject) N(MultisignValue) W(SIMExtract) W(SIMInsert) N(SIMMultiSign) N(Extract) N(Insert) \
    N(GetTokenObjectUID) N(GetTokenObjectHandle) N(GetObjectUID) W(GetObjectHandle) N(DeleteContainer) \
    N(MTKSetStorage) N(MTKRestore) N(MTKResplit) N(MTKZeroize) N(MTKGetState) N(STMToggle) N(STMGetState) N(GetTSV) \
    N(InvokeServiceInit) N(InvokeService) N(InvokeServiceFinal) N(InvokeServiceAsynch) N(InvokeServiceSinglePart) \
    N(EncodeECPrimeParams) N(EncodeECChar2Params) N(EncodeECParamsFromFile) N(GetHSMStats) \
    N(GetHSMStorageInformation) N(GetTokenStorageInformation) N(GetContainerStorageInformation) N(SetContainerSize) \
    N(CreateContainer) N(InitAudit) N(LogVerify) N(LogVerifyFile) N(LogExternal) N(LogImportSecret) \
    N(LogExportSecret) N(TimeSync) W(GetTime) N(LogSetConfig) N(LogGetConfig) N(ReplaceFastPathKEK) N(LogGetStatus) \
    N(DeleteContainerWithHandle) N(GetContainerList) N(GetContainerName) N(GetNumberOfAllowedContainers) \
    N(GetTunnelSlotNumber) N(GetClusterState) N(LockClusteredSlot) N(UnlockClusteredSlot) N(LKMInitiatorChallenge) \
    N(LKMReceiverResponse) N(LKMInitiatorComplete) N(LKMReceiverComplete) N(ModifyUsageCount) \
    N(EnableUnauthTokenInsertion) N(GetUnauthTokenInsertionStatus) N(DisableUnauthTokenInsertion) N(STCRegister) \
    N(STCDeregister) N(STCGetPubKey) N(STCGetClientsList) N(STCGetClientInfo) N(STCGetPartPubKey) \
    N(STCGetAdminPubKey) N(STCSetCipherAlgorithm) N(STCGetCipherAlgorithm) N(STCClearCipherAlgorithm) \
    N(STCSetDigestAlgorithm) N(STCGetDigestAlgorithm) N(STCClearDigestAlgorithm) N(STCSetKeyLifeTime) \
    N(STCGetKeyLifeTime) N(STCSetKeyActivationTimeOut) N(STCGetKeyActivationTimeOut) N(STCSetMaxSessions) \
    N(STCGetMaxSessions) N(STCSetSequenceWindowSize) N(STCGetSequenceWindowSize) N(STCIsEnabled) N(STCGetState) \
    N(STCGetCurrentKeyLife) N(GetSlotIdForPhysicalSlot) N(GetSlotIdForContainer) N(STCGetChannelID) N(STCGetCipherID) \
    N(STCGetDigestID) N(STCGetCipherIDs) N(STCGetCipherNameByID) N(STCGetDigestIDs) N(STCGetDigestNameByID) \
    N(GetServerInstanceBySlotID) N(GetSlotListFromServerInstance) N(PerformSelfTest) W(GetFirmwareVersion) \
    W(EncapsulateKey) W(DecapsulateKey)
/* clang-format on */

#ifdef __cplusplus
#define CLHSM_TYPE_OF(name) __typeof__(::name)
#else
#define CLHSM_TYPE_OF(name) __typeof__(name)
#endif
#define CLHSM_WORKING_MEMBER(name) CLHSM_TYPE_OF(CA_##name) * CA_##name;
#if defined(__cplusplus) || __STDC_VERSION__ > 201710L
#define CLHSM_OTHER_MEMBER(name) CK_RV (*CA_##name)(...);
#else
#define CLHSM_OTHER_MEMBER(name) CK_RV (*CA_##name)();
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct CK_SFNT_CA_FUNCTION_LIST CK_SFNT_CA_FUNCTION_LIST, *CK_SFNT_CA_FUNCTION_LIST_PTR;
typedef CK_RV (*CK_CA_GetFunctionList)(CK_SFNT_CA_FUNCTION_LIST** list);
CK_RV CA_GetFunctionList(CK_SFNT_CA_FUNCTION_LIST** list);

#ifdef __cplusplus
}
#endif

struct CK_SFNT_CA_FUNCTION_LIST {
    CK_VERSION version;
    CLHSM_LUNA_FUNCTIONS(CLHSM_WORKING_MEMBER, CLHSM_OTHER_MEMBER)
};

#endif
