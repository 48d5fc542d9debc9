#pragma once

#include "clients/open5gs/database.h"
#include "clients/open5gs/json.h"
#include "clients/open5gs/token.h"

#include <bson/bson.h>

/* A JSON object is an array of these. */
enum { MOST_MEMBERS = 6 };
typedef struct {
    char name[32];
    char text[128];
} Member;

/* The one subscriber in the database, as JSON. */
extern const char* pretend_document;

/* As many bytes as fit, as Open5GS reads them. */
void read_hex(const char* text, uint8_t* bytes, size_t size);

void* ogs_hex_to_ascii(const void* bytes, int size, void* text, int room);
bool mongoc_cursor_next(void* cursor, const bson_t** document);
int ogs_dbi_init(const char* uri);
int ogs_dbi_auth_info(char* supi, AuthInfo* info);
int ogs_dbi_update_sqn(char* supi, uint64_t sqn);
void ogs_kdf_kausf(uint8_t* ck, uint8_t* ik, char* network, uint8_t* autn, uint8_t* kausf);
void ogs_kdf_xres_star(uint8_t* ck, uint8_t* ik, char* network, uint8_t* rand, uint8_t* xres, size_t xres_size,
                       uint8_t* xres_star);
bool ogs_sbi_server_send_response(void* stream, void* response);
void ogs_sbi_response_free(void* response);
