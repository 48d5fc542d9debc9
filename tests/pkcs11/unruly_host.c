/* A host program that forks, unloads and exits in the ways that break modules. Usage: MODULE SCENARIO, with the
 * test key of profile A stored and CLHSM_PIN set. With a third argument it first works for long enough to start a GPU,
 * so that the scenario falls within that start. It prints "done" if all went well. */
#define _POSIX_C_SOURCE 200809L
#include "clhsm/batch.h"

#include <dlfcn.h>
#include <openssl/crypto.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define EXPECT(condition) \
    if (!(condition)) { \
        (void)fprintf(stderr, "line %d: %s\n", __LINE__, #condition); \
        _exit(1); \
    }

enum { ITEMS = 256 };

static CK_FUNCTION_LIST* p11;
static CLHSM_BATCH_FUNCTIONS* batches;
static CK_SESSION_HANDLE session;
static CK_OBJECT_HANDLE key;

static void start(void) {
    char* pin = getenv("CLHSM_PIN");
    CK_OBJECT_CLASS object_class = CKO_PRIVATE_KEY;
    CK_BYTE id = 1;
    CK_ATTRIBUTE wanted[] = {{CKA_CLASS, &object_class, sizeof object_class}, {CKA_ID, &id, 1}};
    CK_ULONG count = 0;
    EXPECT(pin != NULL && p11->C_Initialize(NULL) == CKR_OK);
    EXPECT(p11->C_OpenSession(0, CKF_SERIAL_SESSION, NULL, NULL, &session) == CKR_OK);
    EXPECT(p11->C_Login(session, CKU_USER, (CK_UTF8CHAR*)pin, strlen(pin)) == CKR_OK);
    EXPECT(p11->C_FindObjectsInit(session, wanted, 2) == CKR_OK);
    EXPECT(p11->C_FindObjects(session, &key, 1, &count) == CKR_OK && count == 1);
}

/* Enough items to start the helper threads. */
static CK_RV decrypt(void) {
    CK_BYTE suci[] =
        "\xb2\xe9\x2f\x83\x60\x55\xa2\x55\x83\x7d\xeb\xf8\x50\xb5\x28\x99\x7c\xe0\x20\x1c\xb8\x2a\xdf"
        "\xe4\xbe\x1f\x58\x7d\x07\xd8\x45\x7d\xcb\x02\x35\x24\x10\xcd\xdd\x9e\x73\x0e\xf3\xfa\x87";
    const uint64_t offsets[ITEMS] = {0};
    uint32_t sizes[ITEMS];
    uint32_t lengths[ITEMS];
    uint32_t statuses[ITEMS];
    CK_BYTE msins[ITEMS][5];
    for (int item = 0; item < ITEMS; item++) sizes[item] = 45;
    CK_MECHANISM mechanism = {CKM_CLHSM_SUCI, NULL, 0};
    const CLHSM_COLUMN columns[] = {{CLHSM_COLUMN_DATA, suci, 45, 0, offsets, sizes},
                                    {CLHSM_COLUMN_RESULT, msins, sizeof msins, 5, NULL, lengths}};
    const CLHSM_BATCH batch = {sizeof batch, CKF_DECRYPT, &mechanism, key, ITEMS, columns, 2, statuses, 0};
    const CK_RV code = batches->Run(session, &batch);
    for (int item = 0; item < ITEMS && code == CKR_OK; item++)
        EXPECT(statuses[item] == CKR_OK && memcmp(msins[item], "\x00\x01\x20\x80\xf6", 5) == 0);
    return code;
}

/* An OpenCL driver may be gone by now, which is an error and no crash. */
static void work_while_exiting(void) {
    const CK_RV code = decrypt();
    EXPECT(code == CKR_OK || (code == CKR_DEVICE_ERROR && getenv("CLHSM_DEVICE") != NULL));
    EXPECT(p11->C_Finalize(NULL) == CKR_OK);
}

static void fork_child(int finalizes_first) {
    const pid_t child = fork();
    if (child == 0) {
        EXPECT(decrypt() == CKR_CRYPTOKI_NOT_INITIALIZED);
        if (finalizes_first) EXPECT(p11->C_Finalize(NULL) == CKR_CRYPTOKI_NOT_INITIALIZED);
        start();
        EXPECT(decrypt() == CKR_OK && p11->C_Finalize(NULL) == CKR_OK);
        _exit(0);
    }
    int status = -1;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
    EXPECT(decrypt() == CKR_OK);
}

int main(int argc, char** argv) {
    EXPECT(argc == 3 || argc == 4);
    const char* scenario = argv[2];
    alarm(300);
    if (strcmp(scenario, "atexit") == 0) EXPECT(atexit(work_while_exiting) == 0);

    void* library = dlopen(argv[1], RTLD_NOW);
    CK_C_GetInterface get_interface = NULL;
    CK_INTERFACE* found = NULL;
    EXPECT(library != NULL);
    *(void**)&get_interface = dlsym(library, "C_GetInterface");
    EXPECT(get_interface(NULL, NULL, &found, 0) == CKR_OK);
    p11 = found->pFunctionList;
    EXPECT(get_interface((CK_UTF8CHAR*)CLHSM_BATCH_INTERFACE, NULL, &found, 0) == CKR_OK);
    batches = found->pFunctionList;
    start();
    EXPECT(decrypt() == CKR_OK);
    for (const time_t end = time(NULL) + 2; argc == 4 && time(NULL) < end;) EXPECT(decrypt() == CKR_OK);

    if (strcmp(scenario, "dlclose") == 0) EXPECT(dlclose(library) == 0);
    if (strcmp(scenario, "fork") == 0) {
        fork_child(0);
        fork_child(1);
    }
    if (strcmp(scenario, "orphan") == 0) {
        if (fork() != 0) _exit(0);
        EXPECT(puts("done") >= 0 && fflush(stdout) == 0 && getchar() == EOF);
        _exit(0);
    }
    if (strcmp(scenario, "finalize-fork") == 0) {
        EXPECT(p11->C_Finalize(NULL) == CKR_OK);
        const pid_t child = fork();
        start();
        EXPECT(decrypt() == CKR_OK && p11->C_Finalize(NULL) == CKR_OK);
        if (child == 0) _exit(0);
        int status = -1;
        EXPECT(waitpid(child, &status, 0) == child && status == 0);
    }
    if (strcmp(scenario, "cleanup") == 0) {
        OPENSSL_cleanup();
        EXPECT(decrypt() == CKR_CRYPTOKI_NOT_INITIALIZED && p11->C_Finalize(NULL) == CKR_OK);
    }
    puts("done");
    return 0;
}
