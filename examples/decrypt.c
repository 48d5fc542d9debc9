/* Decrypts the first SUCI of TS 33.501 annex C.4, once as on a Luna and once in a batch.
 * It needs profile-a.key imported under id 1, the PIN in CLHSM_PIN, and the module's path as its argument. */
#include <clhsm/batch.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { KEY_SIZE = 32, MSIN_SIZE = 5, SUCI_SIZE = KEY_SIZE + MSIN_SIZE + 8, COUNT = 2 };

#define EXAMPLE \
    "\xb2\xe9\x2f\x83\x60\x55\xa2\x55\x83\x7d\xeb\xf8\x50\xb5\x28\x99\x7c\xe0\x20\x1c\xb8\x2a\xdf\xe4\xbe\x1f" \
    "\x58\x7d\x07\xd8\x45\x7d\xcb\x02\x35\x24\x10\xcd\xdd\x9e\x73\x0e\xf3\xfa\x87"

static CLHSM_BATCH_FUNCTIONS* batches;

static void check(CK_RV code) {
    if (code == CKR_OK) return;
    (void)fprintf(stderr, "error 0x%lx: %s\n", code, batches != NULL ? batches->GetLastError() : "");
    exit(1);
}

static void show(const char* how, const CK_BYTE* msin, size_t size) {
    printf("%s: ", how);
    for (size_t i = 0; i < size; i++) printf("%02x", msin[i]);
    printf("\n");
}

static CK_OBJECT_HANDLE find_key(CK_FUNCTION_LIST* p11, CK_SESSION_HANDLE session, CK_BYTE id) {
    CK_OBJECT_CLASS object_class = CKO_PRIVATE_KEY;
    CK_ATTRIBUTE wanted[] = {{CKA_CLASS, &object_class, sizeof object_class}, {CKA_ID, &id, 1}};
    CK_OBJECT_HANDLE key = CK_INVALID_HANDLE;
    CK_ULONG found = 0;
    check(p11->C_FindObjectsInit(session, wanted, 2));
    check(p11->C_FindObjects(session, &key, 1, &found));
    check(p11->C_FindObjectsFinal(session));
    return key;
}

static void decrypt_one(CK_FUNCTION_LIST* p11, CK_SESSION_HANDLE session, CK_OBJECT_HANDLE key) {
    CK_BYTE suci[] = EXAMPLE;
    CK_ECIES_PARAMS parameters = {
        CKDHP_STANDARD, CKD_SHA256_KDF, KEY_SIZE, suci, CKES_AES_CTR, 128, CKMS_HMAC_SHA256, 256, 64, 0, NULL};
    CK_MECHANISM mechanism = {CKM_ECIES, &parameters, sizeof parameters};
    CK_BYTE msin[MSIN_SIZE];
    CK_ULONG size = sizeof msin;
    check(p11->C_DecryptInit(session, &mechanism, key));
    check(p11->C_Decrypt(session, suci, SUCI_SIZE, msin, &size));
    show("one call", msin, size);
}

static void decrypt_batch(CK_SESSION_HANDLE session, CK_OBJECT_HANDLE key) {
    CK_BYTE sucis[] = EXAMPLE EXAMPLE;
    sucis[COUNT * SUCI_SIZE - 1] ^= 1; /* the second one's MAC is wrong */
    CK_BYTE msins[COUNT][MSIN_SIZE];
    uint32_t lengths[COUNT];
    uint32_t statuses[COUNT];

    CK_MECHANISM mechanism = {CKM_CLHSM_SUCI, NULL, 0};
    const CLHSM_COLUMN columns[] = {{CLHSM_COLUMN_DATA, sucis, sizeof sucis, SUCI_SIZE, NULL, NULL},
                                    {CLHSM_COLUMN_RESULT, msins, sizeof msins, MSIN_SIZE, NULL, lengths}};
    const CLHSM_BATCH batch = {sizeof batch, CKF_DECRYPT, &mechanism, key, COUNT, columns, 2, statuses, 0};
    check(batches->Run(session, &batch));

    for (int i = 0; i < COUNT; i++) {
        if (statuses[i] == CKR_OK) {
            show("in a batch", msins[i], lengths[i]);
        } else {
            printf("in a batch: refused with 0x%x\n", statuses[i]);
        }
    }
}

int main(int argc, char** argv) {
    void* library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    char* pin = getenv("CLHSM_PIN");
    if (library == NULL || pin == NULL) {
        (void)fprintf(stderr, "give the path of libclhsm.so, and set CLHSM_PIN\n");
        return 2;
    }
    CK_C_GetInterface get_interface = NULL;
    *(void**)&get_interface = dlsym(library, "C_GetInterface");
    CK_INTERFACE* found = NULL;
    check(get_interface((CK_UTF8CHAR*)"PKCS 11", NULL, &found, 0));
    CK_FUNCTION_LIST* p11 = found->pFunctionList;
    CK_VERSION version = {CLHSM_BATCH_VERSION_MAJOR, CLHSM_BATCH_VERSION_MINOR};
    check(get_interface((CK_UTF8CHAR*)CLHSM_BATCH_INTERFACE, &version, &found, 0));
    batches = found->pFunctionList;

    CK_SESSION_HANDLE session = CK_INVALID_HANDLE;
    check(p11->C_Initialize(NULL));
    check(p11->C_OpenSession(0, CKF_SERIAL_SESSION, NULL, NULL, &session));
    check(p11->C_Login(session, CKU_USER, (CK_UTF8CHAR*)pin, strlen(pin)));
    const CK_OBJECT_HANDLE key = find_key(p11, session, 1);
    decrypt_one(p11, session, key);
    decrypt_batch(session, key);
    check(p11->C_Finalize(NULL));
    return 0;
}
