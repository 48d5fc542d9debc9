/* Preloaded into open5gs-udmd, this has it de-conceal SUCIs in the token that CLHSM_SIDF_URI names.
 * docs/guides/open5gs.md has the steps. */
#define _GNU_SOURCE
#include "clhsm/sidf.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Open5GS's values. */
enum { FAILED = -1, LEVEL_FATAL = 1, LEVEL_ERROR = 2, LEVEL_INFO = 4, CORE_DOMAIN = 1 };
enum { NOT_FOUND = 404, GATEWAY_TIMEOUT = 504 };

char* ogs_supi_from_supi_or_suci(char* identifier);
int ogs_sbi_server_start_all(int (*handler)(void* request, void* data));
/* Before 2.7.1 it has no `cause`, and ignores that argument. */
bool ogs_sbi_server_send_error(void* stream, int status, void* message, const char* title, const char* detail,
                               const char* cause);
void ogs_log_printf(int level, int domain, int error, const char* file, int line, const char* function, int is_bare,
                    const char* format, ...) __attribute__((weak));

static pthread_once_t once = PTHREAD_ONCE_INIT;
static char* (*original_conversion)(char* identifier);
static __typeof__(ogs_sbi_server_send_error)* original_send_error;
static clhsm_sidf* sidf;
static char why_none[512];
/* The last conversion failed for a reason that is not the subscriber's, and has not been answered yet. */
static _Thread_local bool has_temporary_fault;

static void report(int level, const char* what, const char* detail) {
    if (ogs_log_printf != NULL) {
        ogs_log_printf(level, CORE_DOMAIN, 0, "libclhsm-open5gs", __LINE__, __func__, 0, "clhsm: %s%s", what, detail);
    } else {
        (void)fprintf(stderr, "clhsm: %s%s\n", what, detail);
    }
}

/* Not in a constructor: the daemon may yet fork, and other programs may inherit LD_PRELOAD. */
static void set_up(void) {
    *(void**)&original_conversion = dlsym(RTLD_NEXT, "ogs_supi_from_supi_or_suci");
    *(void**)&original_send_error = dlsym(RTLD_NEXT, "ogs_sbi_server_send_error");
    const char* uri = secure_getenv("CLHSM_SIDF_URI");
    clhsm_sidf_new(uri != NULL && *uri != '\0' ? uri : "pkcs11:", NULL, 0, &sidf, why_none, sizeof why_none);
}

/* Logging in before the UDM serves shows a wrong setting at once, and not at the first subscriber. */
int ogs_sbi_server_start_all(int (*handler)(void* request, void* data)) {
    char text[sizeof why_none];
    pthread_once(&once, set_up);
    const clhsm_sidf_status status = sidf != NULL ? clhsm_sidf_connect(sidf, text, sizeof text) : CLHSM_SIDF_BAD_CALL;
    if (status != CLHSM_SIDF_OK) {
        report(LEVEL_FATAL, "cannot use the token: ", sidf != NULL ? text : why_none);
        /* Open5GS's unit restarts the daemon after any other status, and a wrong PIN would soon lock the token. */
        if (status != CLHSM_SIDF_UNAVAILABLE) exit(1);
        return FAILED;
    }
    report(LEVEL_INFO, "SUCIs are de-concealed in the token, by route ", text);
    int (*original)(int (*)(void*, void*)) = NULL;
    *(void**)&original = dlsym(RTLD_NEXT, "ogs_sbi_server_start_all");
    return original != NULL ? original(handler) : FAILED;
}

/* The UDM answers 404 for any SUCI without a SUPI. The AMF makes that reject cause #7, after which a phone takes its
 * SIM for invalid. It makes 504 cause #90, after which the phone tries again in ten seconds. 503 would become #111,
 * and a wait of twelve minutes. */
bool ogs_sbi_server_send_error(void* stream, int status, void* message, const char* title, const char* detail,
                               const char* cause) {
    pthread_once(&once, set_up);
    const bool is_temporary = has_temporary_fault && status == NOT_FOUND;
    has_temporary_fault = false;
    if (original_send_error == NULL) return false;
    return is_temporary ? original_send_error(stream, GATEWAY_TIMEOUT, message, "The SUCI cannot be de-concealed now",
                                              detail, NULL)
                        : original_send_error(stream, status, message, title, detail, cause);
}

static bool is_suci(const char* identifier) {
    static const char* const starts[] = {"suci-", "type", "nai-type", "nai-1-"};
    for (size_t i = 0; identifier != NULL && i < sizeof starts / sizeof *starts; i++) {
        if (strncmp(identifier, starts[i], strlen(starts[i])) == 0) return true;
    }
    return false;
}

/* Open5GS's own function copies an IMSI with whichever allocator it was built with, so the result goes through it. */
char* ogs_supi_from_supi_or_suci(char* identifier) {
    char text[CLHSM_SIDF_MAX_TEXT];
    pthread_once(&once, set_up);
    if (original_conversion == NULL) {
        report(LEVEL_ERROR, "this program lacks Open5GS's SBI library", "");
        return NULL;
    }
    has_temporary_fault = false;
    if (!is_suci(identifier)) return original_conversion(identifier);

    const size_t size = strnlen(identifier, CLHSM_SIDF_MAX_SUCI + 1);
    const clhsm_sidf_status status =
        sidf != NULL ? clhsm_sidf_deconceal(sidf, CLHSM_SIDF_TEXT, identifier, size, text, sizeof text)
                     : CLHSM_SIDF_BAD_CALL;
    if (status != CLHSM_SIDF_OK) {
        has_temporary_fault = clhsm_sidf_is_temporary(status);
        report(LEVEL_ERROR,
               has_temporary_fault ? "SUCI refused for now: " : "SUCI refused: ", sidf != NULL ? text : why_none);
        return NULL;
    }
    if (strncmp(text, "imsi-", 5) == 0) return original_conversion(text);
    report(LEVEL_ERROR, "SUCI refused: ", "it conceals a name, and Open5GS has only IMSIs");
    return NULL;
}
