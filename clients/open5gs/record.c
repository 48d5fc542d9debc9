#define _POSIX_C_SOURCE 200809L
#include "record.h"

#include <ctype.h>
#include <string.h>

/* With spaces anywhere, as Open5GS reads it. The size is zero unless it is that of a wrapped key. */
static clhsm_arpf_key read_wrapped(const char* text) {
    clhsm_arpf_key key = {0};
    size_t digits = 0;
    unsigned value = 0;
    for (; text != NULL && *text != '\0'; text++) {
        const unsigned character = (unsigned char)*text;
        if (isspace((int)character)) continue;
        if (digits == 2 * sizeof key.bytes) return key;
        /* Anything else gives a key that does not unwrap. */
        value = value << 4 | (((character & 15) + (character >> 6) * 9) & 15);
        key.bytes[digits++ / 2] = (uint8_t)value;
    }
    key.size = digits == 48 || digits == 80 ? (uint32_t)digits / 2 : 0;
    return key;
}

static void copy_name(char* target, const char* name) {
    const size_t size = name != NULL ? strnlen(name, CLHSM_ARPF_MAX_NAME + 1) : 0;
    if (size != 0) memcpy(target, name, size);
    target[size] = '\0';
}

bool read_record(Record* record, const char* key, const char* operator_key, const char* storage_key,
                 const char* algorithm) {
    const clhsm_arpf_key wrapped = read_wrapped(key);
    if (wrapped.size == 0) return false;
    record->key = wrapped;
    record->operator_key = read_wrapped(operator_key);
    copy_name(record->storage_key, storage_key);
    copy_name(record->algorithm, algorithm);
    return true;
}

void write_hex(char* text, const uint8_t* bytes, size_t size) {
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < size; i++) {
        text[2 * i] = digits[bytes[i] >> 4];
        text[2 * i + 1] = digits[bytes[i] & 15];
    }
    text[2 * size] = '\0';
}
