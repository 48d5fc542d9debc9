/* clhsm as a module that has only the standard's functions, as a Luna does. PLAIN_MODULE_SESSIONS limits its
 * sessions. */
#include "clhsm/cryptoki.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>

static CK_FUNCTION_LIST* real;
static CK_FUNCTION_LIST own;
static atomic_long sessions;

static CK_RV open_session(CK_SLOT_ID slot, CK_FLAGS flags, void* application, CK_NOTIFY notify,
                          CK_SESSION_HANDLE* session) {
    const char* limit = getenv("PLAIN_MODULE_SESSIONS");
    if (limit != NULL && *limit != '\0' && sessions >= strtol(limit, NULL, 10)) return CKR_SESSION_COUNT;
    const CK_RV code = real->C_OpenSession(slot, flags, application, notify, session);
    if (code == CKR_OK) sessions++;
    return code;
}

static CK_RV close_session(CK_SESSION_HANDLE session) {
    sessions--;
    return real->C_CloseSession(session);
}

CK_RV C_GetFunctionList(CK_FUNCTION_LIST** list) {
    if (real == NULL) {
        CK_C_GetFunctionList get_list = NULL;
        *(void**)&get_list = dlsym(dlopen(getenv("MODULE"), RTLD_NOW), "C_GetFunctionList");
        get_list(&real);
        own = *real;
        own.C_OpenSession = open_session;
        own.C_CloseSession = close_session;
    }
    *list = &own;
    return CKR_OK;
}
