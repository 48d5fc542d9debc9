/* The rest of what the shims meet in Open5GS's libraries. Its own cryptography gives zeros. */
#define _POSIX_C_SOURCE 200809L
#include "pretend_aka.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static Member* member_named(const void* object, const char* name) {
    for (Member* member = (Member*)object; member < (Member*)object + MOST_MEMBERS; member++) {
        if (strcmp(member->name, name) == 0) return member;
    }
    return NULL;
}

void* cJSON_GetObjectItemCaseSensitive(const void* object, const char* name) { return member_named(object, name); }

char* cJSON_GetStringValue(const void* item) { return item != NULL ? ((Member*)item)->text : NULL; }

void cJSON_DeleteItemFromObjectCaseSensitive(void* object, const char* name) {
    Member* member = member_named(object, name);
    if (member != NULL) member->name[0] = '\0';
}

void* cJSON_AddStringToObject(void* object, const char* name, const char* text) {
    Member* member = member_named(object, "");
    if (member == NULL || member_named(object, name) != NULL) abort();
    (void)snprintf(member->name, sizeof member->name, "%s", name);
    (void)snprintf(member->text, sizeof member->text, "%s", text);
    return member;
}

void* OpenAPI_authentication_subscription_convertToJSON(void* subscription) { return subscription; }
void* OpenAPI_authentication_subscription_parseFromJSON(void* json) { return json; }

void read_hex(const char* text, uint8_t* bytes, size_t size) {
    for (size_t i = 0; text != NULL && i < size && strlen(text) > 2 * i + 1; i++)
        bytes[i] = (uint8_t)strtoul((char[]){text[2 * i], text[2 * i + 1], '\0'}, NULL, 16);
}

void* ogs_hex_to_ascii(const void* bytes, int size, void* text, int room) {
    *(char*)text = '\0';
    for (size_t i = 0; i < (size_t)size && 2 * i + 2 < (size_t)room; i++)
        (void)snprintf((char*)text + 2 * i, 3, "%02x", ((const uint8_t*)bytes)[i]);
    return text;
}

const char* pretend_document;

bool mongoc_cursor_next(void* cursor, const bson_t** document) { return (*document = cursor) != NULL; }

int ogs_dbi_init(const char* uri) { return uri == NULL; }

int ogs_dbi_auth_info(char* supi, AuthInfo* info) {
    bson_t* stored = bson_new_from_json((const uint8_t*)pretend_document, -1, NULL);
    const bson_t* found = NULL;
    const bool is_found = supi != NULL && mongoc_cursor_next(stored, &found);
    memset(info, 0, sizeof *info);
    bson_iter_t start;
    bson_iter_t key;
    if (is_found && bson_iter_init(&start, found) && bson_iter_find_descendant(&start, "security.k", &key))
        read_hex(bson_iter_utf8(&key, NULL), info->k, sizeof info->k);
    info->amf[0] = 0x80;
    bson_destroy(stored);
    return is_found ? 0 : -1;
}

int ogs_dbi_update_sqn(char* supi, uint64_t sqn) { return printf("%s has SQN %d\n", supi, (int)sqn) < 0; }

/* NOLINTBEGIN(*-unused-parameter*,*-non-const-parameter) */
#pragma GCC diagnostic ignored "-Wunused-parameter"
void milenage_generate(const uint8_t* opc, const uint8_t* amf, const uint8_t* k, const uint8_t* sqn,
                       const uint8_t* rand, uint8_t* autn, uint8_t* ik, uint8_t* ck, uint8_t* ak, uint8_t* res,
                       size_t* res_size) {}
void ogs_auc_sqn(const uint8_t* opc, const uint8_t* k, const uint8_t* rand, const uint8_t* auts, uint8_t* sqn,
                 uint8_t* mac) {}
void ogs_kdf_kausf(uint8_t* ck, uint8_t* ik, char* network, uint8_t* autn, uint8_t* kausf) {}
void ogs_kdf_xres_star(uint8_t* ck, uint8_t* ik, char* network, uint8_t* rand, uint8_t* xres, size_t xres_size,
                       uint8_t* xres_star) {}
void ogs_sbi_response_free(void* response) {}
/* NOLINTEND(*-unused-parameter*,*-non-const-parameter) */

bool ogs_sbi_server_send_response(void* stream, void* response) { return fprintf(stream, "%s\n", (char*)response) > 0; }
