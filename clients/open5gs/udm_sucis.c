/* The UDM's SUCIs, which are de-concealed in the token that CLHSM_SIDF_URI names. */
#define _GNU_SOURCE
#include "clhsm/sidf.h"
#include "daemon.h"
#include "udm.h"

#include <string.h>

char* ogs_supi_from_supi_or_suci(char* identifier);

static clhsm_sidf* sidf;

int connect_for_sucis(void) {
    char text[512];
    clhsm_sidf_status status =
        sidf != NULL ? CLHSM_SIDF_OK
                     : clhsm_sidf_new(setting("CLHSM_SIDF_URI", "pkcs11:"), NULL, 0, &sidf, text, sizeof text);
    if (status == CLHSM_SIDF_OK) status = clhsm_sidf_connect(sidf, text, sizeof text);
    if (status != CLHSM_SIDF_OK) return refuse_to_start(text, status == CLHSM_SIDF_UNAVAILABLE);
    report(LEVEL_INFO, "SUCIs are de-concealed in the token, by route ", text);
    return 0;
}

static bool is_suci(const char* identifier) {
    static const char* const starts[] = {"suci-", "type", "nai-type", "nai-1-"};
    for (size_t i = 0; identifier != NULL && i < sizeof starts / sizeof *starts; i++) {
        if (strncmp(identifier, starts[i], strlen(starts[i])) == 0) return true;
    }
    return false;
}

/* Open5GS's own function copies an IMSI with whichever allocator it was built with, so the result goes through it. */
REPLACES char* ogs_supi_from_supi_or_suci(char* identifier) {
    replace_next_answer(0, 0, NULL);
    if (!is_suci(identifier)) return FIND_ORIGINAL(ogs_supi_from_supi_or_suci)(identifier);

    char text[CLHSM_SIDF_MAX_TEXT];
    const size_t size = strnlen(identifier, CLHSM_SIDF_MAX_SUCI + 1);
    const clhsm_sidf_status status = clhsm_sidf_deconceal(sidf, CLHSM_SIDF_TEXT, identifier, size, text, sizeof text);
    if (status != CLHSM_SIDF_OK) {
        const bool is_temporary = clhsm_sidf_is_temporary(status);
        if (is_temporary) replace_next_answer(NOT_FOUND, GATEWAY_TIMEOUT, "The SUCI cannot be de-concealed now");
        report(LEVEL_ERROR, is_temporary ? "SUCI refused for now: " : "SUCI refused: ", text);
        return NULL;
    }
    if (strncmp(text, "imsi-", 5) == 0) return FIND_ORIGINAL(ogs_supi_from_supi_or_suci)(text);
    report(LEVEL_ERROR, "SUCI refused: ", "it conceals a name, and Open5GS has only IMSIs");
    return NULL;
}
