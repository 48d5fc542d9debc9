/* Starts as open5gs-udmd does, and converts each of its arguments. */
#define _POSIX_C_SOURCE 200809L
#include "pretend_sbi.h"

#include <stdio.h>
#include <stdlib.h>

static int announce(void* request, void* data) { return request != data || puts("serving") < 0; }

int main(int argc, char** argv) {
    if (ogs_sbi_server_start_all(announce) != 0) return 255;
    unsetenv("LD_PRELOAD");
    for (int i = 1; i < argc; i++) {
        if (argv[i][0] == '!') {                      /* something else happens meanwhile */
            if (system(argv[i] + 1) != 0) return 253; /* NOLINT(cert-env33-c): the commands are the tests' own */
            continue;
        }
        char* supi = ogs_supi_from_supi_or_suci(argv[i]);
        if (supi != NULL) (void)puts(supi);
        if (supi == NULL && !ogs_sbi_server_send_error(stdout, 404, argv, "Not found", "POST", NULL)) return 254;
        pretend_free(supi);
    }
    return 0;
}
