/* Starts as open5gs-udmd does, and converts each of its arguments. */
#include "pretend_sbi.h"

#include <stdio.h>

static int announce(void* request, void* data) { return request != data || puts("serving") < 0; }

int main(int argc, char** argv) {
    if (ogs_sbi_server_start_all(announce) != 0) return 255;
    for (int i = 1; i < argc; i++) {
        char* supi = ogs_supi_from_supi_or_suci(argv[i]);
        (void)puts(supi != NULL ? supi : "none");
        pretend_free(supi);
    }
    return 0;
}
