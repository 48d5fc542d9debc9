#include "database.h"

#include "daemon.h"

#include <bson/bson.h>
#include <string.h>

int ogs_dbi_auth_info(char* supi, AuthInfo* info);
bool mongoc_cursor_next(void* cursor, const bson_t** document);

static _Thread_local Subscriber last;
static _Thread_local bool is_reading;
static _Thread_local bool is_wrapped;

const Subscriber* wrapped_subscriber(void) { return is_wrapped ? &last : NULL; }

typedef struct {
    const char *k, *op, *opc, *algorithm, *storage_key;
} Texts;

static void take_text(const bson_iter_t* field, const char* name, const char** text) {
    if (BSON_ITER_HOLDS_UTF8(field) && strcmp(bson_iter_key(field), name) == 0) *text = bson_iter_utf8(field, NULL);
}

/* In one pass, since each search would walk the document from its start. */
static Texts texts_in(const bson_t* document) {
    Texts texts = {0};
    bson_iter_t field;
    bson_iter_t inner;
    for (const bool is_sound = bson_iter_init(&field, document); is_sound && bson_iter_next(&field);) {
        take_text(&field, "algorithmId", &texts.algorithm);
        take_text(&field, "protectionParameterId", &texts.storage_key);
        if (!BSON_ITER_HOLDS_DOCUMENT(&field) || strcmp(bson_iter_key(&field), "security") != 0) continue;
        for (const bool has_inner = bson_iter_recurse(&field, &inner); has_inner && bson_iter_next(&inner);) {
            take_text(&inner, "k", &texts.k);
            take_text(&inner, "op", &texts.op);
            take_text(&inner, "opc", &texts.opc);
        }
    }
    return texts;
}

REPLACES bool mongoc_cursor_next(void* cursor, const bson_t** document) {
    const bool has_next = FIND_ORIGINAL(mongoc_cursor_next)(cursor, document);
    if (!has_next || !is_reading) return has_next;
    const Texts texts = texts_in(*document);
    const char* algorithm = texts.algorithm != NULL ? texts.algorithm : "milenage";
    char with_op[sizeof last.record.algorithm];
    if (texts.opc == NULL) {
        (void)snprintf(with_op, sizeof with_op, "%s,op", algorithm);
        algorithm = with_op;
    }
    is_wrapped =
        read_record(&last.record, texts.k, texts.opc != NULL ? texts.opc : texts.op, texts.storage_key, algorithm);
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
