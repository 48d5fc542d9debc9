#include "database.h"

#include "daemon.h"

#include <bson/bson.h>

int ogs_dbi_auth_info(char* supi, AuthInfo* info);
bool mongoc_cursor_next(void* cursor, const bson_t** document);

static _Thread_local Subscriber last;
static _Thread_local bool is_reading;
static _Thread_local bool is_wrapped;

const Subscriber* wrapped_subscriber(void) { return is_wrapped ? &last : NULL; }

static const char* text_at(const bson_t* document, const char* path) {
    bson_iter_t start;
    bson_iter_t found;
    const bool is_there = bson_iter_init(&start, document) && bson_iter_find_descendant(&start, path, &found);
    return is_there && BSON_ITER_HOLDS_UTF8(&found) ? bson_iter_utf8(&found, NULL) : NULL;
}

REPLACES bool mongoc_cursor_next(void* cursor, const bson_t** document) {
    const bool has_next = FIND_ORIGINAL(mongoc_cursor_next)(cursor, document);
    if (!has_next || !is_reading) return has_next;
    const char* opc = text_at(*document, "security.opc");
    const char* algorithm = text_at(*document, "algorithmId");
    if (algorithm == NULL) algorithm = "milenage";
    char with_op[sizeof last.record.algorithm];
    if (opc == NULL) {
        (void)snprintf(with_op, sizeof with_op, "%s,op", algorithm);
        algorithm = with_op;
    }
    is_wrapped = read_record(&last.record, text_at(*document, "security.k"),
                             opc != NULL ? opc : text_at(*document, "security.op"),
                             text_at(*document, "protectionParameterId"), algorithm);
    return true;
}

REPLACES int ogs_dbi_auth_info(char* supi, AuthInfo* info) {
    is_wrapped = false;
    is_reading = true;
    last.info = info;
    const int result = FIND_ORIGINAL(ogs_dbi_auth_info)(supi, info);
    is_reading = false;
    return result;
}
