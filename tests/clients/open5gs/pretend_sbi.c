#include "pretend_sbi.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char only_block[64];
static int is_taken;

/* It has no keys, so it converts no SUCI. */
char* ogs_supi_from_supi_or_suci(char* identifier) {
    if (strncmp(identifier, "imsi-", 5) != 0) return NULL;
    if (is_taken++) abort();
    (void)snprintf(only_block, sizeof only_block, "%s", identifier);
    return only_block;
}

void pretend_free(char* text) {
    if (text != NULL && (text != only_block || !is_taken--)) abort();
}

int ogs_sbi_server_start_all(int (*handler)(void* request, void* data)) { return handler(NULL, NULL); }

bool ogs_sbi_server_send_error(void* stream, int status, void* message, const char* title, const char* detail,
                               const char* cause) {
    if ((message != NULL && detail == NULL) || title == NULL || cause != NULL) abort();
    return fprintf(stream, "%d\n", status) > 0;
}

void ogs_log_printf(int level, int domain, int error, const char* file, int line, const char* function, int is_bare,
                    const char* format, ...) {
    if (domain < 1 || error != 0 || file == NULL || line < 1 || function == NULL || is_bare) abort();
    va_list arguments;
    va_start(arguments, format);
    (void)fprintf(stderr, "level %d: ", level);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
}
