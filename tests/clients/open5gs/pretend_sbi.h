/* What the shim meets in Open5GS's libraries: their calling convention, with an allocator that is not malloc's. */
#pragma once

#include <stdbool.h>

char* ogs_supi_from_supi_or_suci(char* identifier);
int ogs_sbi_server_start_all(int (*handler)(void* request, void* data));
bool ogs_sbi_server_send_error(void* stream, int status, void* message, const char* title, const char* detail,
                               const char* cause);
void ogs_log_printf(int level, int domain, int error, const char* file, int line, const char* function, int is_bare,
                    const char* format, ...);

/* Aborts unless the text came from this library. */
void pretend_free(char* text);
