/* Verifies one message, bare or behind a GeoNetworking or WSMP header, under the certificates in a file:
 *
 *     cc rsu.c $(pkg-config --cflags --libs clhsm-rsu) -o rsu
 *     ./rsu anchors.cert <message.bin
 */
#include <clhsm/rsu.h>

#include <stdio.h>

static void on_verdict(void* context, void* tag, const clhsm_rsu_result* result) {
    *(int*)context = result->verdict == CLHSM_RSU_VALID ? 0 : 1;
    printf("%s: %s, PSID %u, %u bytes\n", (const char*)tag, clhsm_rsu_verdict_name(result->verdict),
           (unsigned)result->psid, (unsigned)result->payload_size);
}

int main(int argc, char** argv) {
    static unsigned char bytes[CLHSM_RSU_MAX_MESSAGE];
    FILE* anchors = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (anchors == NULL) return 2;
    const size_t size = fread(bytes, 1, sizeof bytes, anchors);
    (void)fclose(anchors);

    char reason[512];
    clhsm_rsu* rsu = NULL;
    int status = 2;
    if (clhsm_rsu_new(NULL, &rsu, reason, sizeof reason) == CLHSM_RSU_OK &&
        clhsm_rsu_trust(rsu, bytes, size, reason, sizeof reason) == CLHSM_RSU_OK) {
        /* A real unit pushes each frame that its radio gives it, with a tag of its own. */
        clhsm_rsu_stream* stream = clhsm_rsu_stream_new(rsu, 0, on_verdict, &status);
        const clhsm_rsu_message message = {bytes, fread(bytes, 1, sizeof bytes, stdin), 0, CLHSM_RSU_ANY_HEADER};
        clhsm_rsu_stream_push(stream, &message, "standard input");
        clhsm_rsu_stream_free(stream);
    } else {
        (void)fprintf(stderr, "%s\n", reason);
    }
    clhsm_rsu_free(rsu);
    return status;
}
