/* Preloaded into open5gs-udrd, this has it hand wrapped keys to the UDM whole. It uses no token. */
#include "daemon.h"
#include "database.h"
#include "json.h"

#include <string.h>

static void set_json_text(void* object, const char* name, const char* text) {
    cJSON_DeleteItemFromObjectCaseSensitive(object, name);
    cJSON_AddStringToObject(object, name, text);
}

REPLACES void* OpenAPI_authentication_subscription_convertToJSON(void* subscription) {
    void* json = FIND_ORIGINAL(OpenAPI_authentication_subscription_convertToJSON)(subscription);
    const Subscriber* subscriber = wrapped_subscriber();
    if (json == NULL || subscriber == NULL) return json;
    const Record* record = &subscriber->record;
    char text[2 * sizeof record->key.bytes + 1];
    write_hex(text, record->key.bytes, record->key.size);
    set_json_text(json, "encPermanentKey", text);
    write_hex(text, record->operator_key.bytes, record->operator_key.size);
    set_json_text(json, "encOpcKey", text);
    cJSON_AddStringToObject(json, "protectionParameterId", record->storage_key);
    if (strcmp(record->algorithm, "milenage") != 0) cJSON_AddStringToObject(json, "algorithmId", record->algorithm);
    return json;
}
