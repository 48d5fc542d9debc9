/* Written as Thales's own clients are: linked by name, with the old field names. It needs CLHSM_PIN for slot 0. */
#include <cryptoki_v2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CALL(call) \
    if ((call) != CKR_OK) { \
        (void)fprintf(stderr, "%s failed\n", #call); \
        return 1; \
    }

int main(void) {
    char* pin = getenv("CLHSM_PIN");
    CK_SESSION_HANDLE session = 0;
    CK_ULONG version[3];
    CK_HA_STATUS group;
    if (pin == NULL) return 2;
    CALL(C_Initialize(NULL))
    CALL(CA_GetFirmwareVersion(0, &version[0], &version[1], &version[2]))
    CK_SFNT_CA_FUNCTION_LIST* luna = NULL;
    CK_ULONG ids[32];
    CK_ULONG values[32];
    CK_ULONG counts[] = {32, 32, 64, 0};
    CK_CHAR text[64];
    CALL(CA_GetFunctionList(&luna))
    CALL(luna->CA_GetHAState(0, &group))
    CALL(luna->CA_GetTokenPolicies(0, ids, &counts[0], values, &counts[1]))
    CALL(luna->CA_GetConfigurationElementDescription(0, 1, 0, ids[1], &counts[3], &counts[3], &counts[3], text,
                                                     &counts[2]))
    printf("%s: %lu\ncloning: %#lx\n", (char*)text, values[1], luna->CA_CloneObject(0UL));
    CALL(C_OpenSession(0, CKF_SERIAL_SESSION | CKF_RW_SESSION, NULL, NULL, &session))
    CALL(C_Login(session, CKU_CRYPTO_OFFICER, (CK_CHAR*)pin, strlen(pin)))
    CALL(C_Login(session, CKU_CRYPTO_OFFICER, (CK_CHAR*)pin, strlen(pin)))
    printf("a wrong PIN again: %#lx\n", C_Login(session, CKU_CRYPTO_OFFICER, (CK_CHAR*)pin, strlen(pin) - 1));

    CALL(C_FindObjectsInit(session, NULL, 0))
    CALL(C_FindObjectsInit(session, NULL, 0))

    CK_ULONG key_size = 32;
    CK_ULONG wide_true = CK_TRUE;
    CK_ATTRIBUTE wanted[] = {{.type = CKA_VALUE_LEN, .pValue = &key_size, .usValueLen = sizeof key_size},
                             {CKA_SIGN, &wide_true, sizeof wide_true}};
    CK_MECHANISM mechanism = {.mechanism = CKM_AES_KEY_GEN, .usParameterLen = 0};
    CK_OBJECT_HANDLE storage_key = 0;
    CALL(C_GenerateKey(session, &mechanism, wanted, 2, &storage_key))

    /* TS 35.207 test set 1. */
    CK_BYTE ki[] = "\x46\x5b\x5c\xe8\xb1\x99\xb4\x9f\xaa\x5f\x0a\x2e\xe2\x38\xa6\xbc";
    CK_BYTE op[] = "\xcd\xc2\x02\xd5\x12\x3e\x20\xf6\x2b\x6d\x67\x6a\xc7\x2c\xb3\x18";
    CK_BYTE challenge[] = "\x23\x55\x3c\xbe\x96\x37\xa8\x9d\x21\x8a\xe6\x4d\xae\x47\xbf\x35";
    CK_BYTE wrapped[24];
    CK_MILENAGE_SIGN_PARAMS parameters = {
        .ulEncKiLen = sizeof wrapped, .pEncKi = wrapped, .ulEncOPcLen = 16, .pEncOPc = op};
    mechanism.mechanism = CKM_AES_KWP;
    CALL(C_EncryptInit(session, &mechanism, storage_key))
    CALL(C_Encrypt(session, ki, 16, wrapped, &parameters.ulEncKiLen))

    CK_MECHANISM milenage = {CKM_MILENAGE, &parameters, sizeof parameters};
    CK_BYTE vector[72];
    CK_ULONG size = sizeof vector;
    CALL(C_SignInit(session, &milenage, storage_key))
    CALL(C_Sign(session, challenge, 16, vector, &size))
    printf("firmware %lu.%lu.%lu, %lu member, XRES ", version[0], version[1], version[2], group.listSize);
    for (int i = 16; i < 24; i++) printf("%02x", vector[i]);

    mechanism.mechanism = CKM_SHA256_HMAC;
    CALL(C_SignInit(session, &mechanism, storage_key))
    CALL(C_Sign(session, challenge, 16, vector, &size))
    printf("\nan HMAC under an AES key: %lu bytes", size);

    CK_BYTE secp112r1[] = {0x06, 0x05, 0x2b, 0x81, 0x04, 0x00, 0x06};
    CK_ATTRIBUTE curve = {CKA_EC_PARAMS, secp112r1, sizeof secp112r1};
    CK_OBJECT_HANDLE pair[2];
    mechanism.mechanism = CKM_EC_KEY_PAIR_GEN;
    printf("\nan absent curve: %#lx", C_GenerateKeyPair(session, &mechanism, &curve, 1, NULL, 0, &pair[0], &pair[1]));
    CALL(C_Logout(session))
    printf("\na second logout: %#lx\n", C_Logout(session));
    CALL(C_Finalize(NULL))
    return 0;
}
