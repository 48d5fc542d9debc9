#define _GNU_SOURCE
#include "daemon.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { CORE_DOMAIN = 1 };

void ogs_log_printf(int level, int domain, int error, const char* file, int line, const char* function, int is_bare,
                    const char* format, ...) __attribute__((weak, visibility("default")));

AnyFunction original_function(const char* name) {
    AnyFunction function = NULL;
    *(void**)&function = dlsym(RTLD_NEXT, name);
    if (function != NULL) return function;
    report(LEVEL_FATAL, "this program lacks Open5GS's ", name);
    exit(1);
}

void report(int level, const char* what, const char* detail) {
    if (ogs_log_printf != NULL) {
        ogs_log_printf(level, CORE_DOMAIN, 0, "libclhsm-open5gs", __LINE__, __func__, 0, "clhsm: %s%s", what, detail);
    } else {
        (void)fprintf(stderr, "clhsm: %s%s\n", what, detail);
    }
}

int refuse_to_start(const char* reason, bool may_pass) {
    report(LEVEL_FATAL, "cannot use the token: ", reason);
    /* Open5GS's units restart a daemon after any other status, and a wrong PIN would soon lock the token. */
    if (!may_pass) exit(1);
    return FAILED;
}

const char* setting(const char* name, const char* otherwise) {
    const char* value = secure_getenv(name);
    return value != NULL && *value != '\0' ? value : otherwise;
}
