/* Open5GS calls printf for each byte of a key or a vector. Doing without that pays for part of the token's work. */
#include "daemon.h"
#include "record.h"

void* ogs_hex_to_ascii(const void* bytes, int size, void* text, int room);

REPLACES void* ogs_hex_to_ascii(const void* bytes, int size, void* text, int room) {
    const int most = (room - 1) / 2;
    if (room > 0) write_hex(text, bytes, size < 0 ? 0 : (size_t)(size < most ? size : most));
    return text;
}
