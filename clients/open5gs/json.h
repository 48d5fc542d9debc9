/* What is needed of the cJSON in Open5GS, and of the functions that read and write TS 29.505's subscription with it. */
#pragma once

#define IN_OPEN5GS __attribute__((weak, visibility("default")))

void* cJSON_GetObjectItemCaseSensitive(const void* object, const char* name) IN_OPEN5GS;
char* cJSON_GetStringValue(const void* item) IN_OPEN5GS;
void cJSON_DeleteItemFromObjectCaseSensitive(void* object, const char* name) IN_OPEN5GS;
void* cJSON_AddStringToObject(void* object, const char* name, const char* text) IN_OPEN5GS;

void* OpenAPI_authentication_subscription_convertToJSON(void* subscription);
void* OpenAPI_authentication_subscription_parseFromJSON(void* json);

/* NULL unless it is a string. */
static inline char* json_text(const void* object, const char* name) {
    return cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, name));
}
