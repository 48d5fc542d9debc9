#include "token.h"

#include "daemon.h"

#include <string.h>

static clhsm_arpf* arpf;

int connect_for_vectors(void) {
    char text[512];
    const char* uri = setting("CLHSM_ARPF_URI", setting("CLHSM_SIDF_URI", "pkcs11:"));
    clhsm_arpf_status status = arpf != NULL ? CLHSM_ARPF_OK : clhsm_arpf_new(uri, NULL, 0, &arpf, text, sizeof text);
    if (status == CLHSM_ARPF_OK) status = clhsm_arpf_connect(arpf, text, sizeof text);
    if (status != CLHSM_ARPF_OK) return refuse_to_start(text, status == CLHSM_ARPF_UNAVAILABLE);
    report(LEVEL_INFO, "wrapped keys are used in the token, by route ", text);
    return 0;
}

static clhsm_arpf_answer ask(const Record* record, clhsm_arpf_kind kind, const char* network,
                             clhsm_arpf_request* request) {
    if (record == NULL) return (clhsm_arpf_answer){.status = CLHSM_ARPF_UNAVAILABLE};
    const clhsm_arpf_context context = {
        kind, record->storage_key, record->algorithm, network, network != NULL ? strlen(network) : 0, 1};
    request->key = record->key;
    request->operator_key = record->operator_key;
    clhsm_arpf_answer answer;
    char text[512];
    if (clhsm_arpf_answer_all(arpf, &context, request, &answer, 1, text, sizeof text) != CLHSM_ARPF_OK)
        report(LEVEL_ERROR, kind == CLHSM_ARPF_RESYNC ? "no resynchronisation: " : "no vector: ", text);
    return answer;
}

clhsm_arpf_answer make_vector(const Record* record, const char* network, const uint8_t* sqn, const uint8_t* amf,
                              const uint8_t* rand) {
    clhsm_arpf_request request = {0};
    memcpy(request.sqn, sqn, sizeof request.sqn);
    memcpy(request.amf, amf, sizeof request.amf);
    memcpy(request.rand, rand, sizeof request.rand);
    return ask(record, network != NULL ? CLHSM_ARPF_5G_AKA : CLHSM_ARPF_UMTS, network, &request);
}

clhsm_arpf_status resynchronise(const Record* record, const uint8_t* rand, const uint8_t* auts, uint8_t* sqn,
                                uint8_t* mac) {
    clhsm_arpf_request request = {0};
    memcpy(request.rand, rand, sizeof request.rand);
    memcpy(request.auts, auts, sizeof request.auts);
    const clhsm_arpf_answer answer = ask(record, CLHSM_ARPF_RESYNC, NULL, &request);
    memcpy(sqn, answer.sqn, sizeof answer.sqn);
    for (size_t i = 0; i < sizeof request.auts - sizeof answer.sqn; i++)
        mac[i] = auts[sizeof answer.sqn + i] ^ (answer.status == CLHSM_ARPF_OK ? 0 : 0xff);
    return answer.status;
}
