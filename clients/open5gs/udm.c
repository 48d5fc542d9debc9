/* Preloaded into open5gs-udmd, this logs in at its start, and corrects its answers when the token has failed. */
#include "udm.h"

#include "daemon.h"
#include "token.h"

int ogs_sbi_server_start_all(int (*handler)(void* request, void* data));
/* Before 2.7.1 it has no `cause`, and ignores that argument. */
bool ogs_sbi_server_send_error(void* stream, int status, void* message, const char* title, const char* detail,
                               const char* cause);
bool ogs_sbi_server_send_response(void* stream, void* response);
void ogs_sbi_response_free(void* response);

static _Thread_local struct {
    int expected;
    int status;
    const char* title;
} next;

void replace_next_answer(int expected, int status, const char* title) {
    next.expected = expected;
    next.status = status;
    next.title = title;
}

/* Not in a constructor: the daemon may yet fork, and other programs may inherit LD_PRELOAD. */
REPLACES int ogs_sbi_server_start_all(int (*handler)(void* request, void* data)) {
    if (connect_for_sucis() != 0 || connect_for_vectors() != 0) return FAILED;
    return FIND_ORIGINAL(ogs_sbi_server_start_all)(handler);
}

REPLACES bool ogs_sbi_server_send_error(void* stream, int status, void* message, const char* title, const char* detail,
                                        const char* cause) {
    const bool is_replaced = status == next.expected;
    next.expected = 0;
    return FIND_ORIGINAL(ogs_sbi_server_send_error)(stream, is_replaced ? next.status : status, message,
                                                    is_replaced ? next.title : title, detail,
                                                    is_replaced ? NULL : cause);
}

/* The UDM's own functions for a vector cannot fail, so it has built an answer by now. */
REPLACES bool ogs_sbi_server_send_response(void* stream, void* response) {
    if (next.expected != SUCCESS) return FIND_ORIGINAL(ogs_sbi_server_send_response)(stream, response);
    FIND_ORIGINAL(ogs_sbi_response_free)(response);
    return ogs_sbi_server_send_error(stream, SUCCESS, NULL, NULL, NULL, NULL);
}
