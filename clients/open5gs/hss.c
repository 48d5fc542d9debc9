/* Preloaded into open5gs-hssd, this has it make the vectors of wrapped keys in the token. */
#include "daemon.h"
#include "database.h"
#include "token.h"

#include <stdlib.h>
#include <string.h>

int ogs_dbi_init(const char* uri);
int ogs_dbi_update_sqn(char* supi, uint64_t sqn);

static _Thread_local clhsm_arpf_answer prepared;

REPLACES int ogs_dbi_init(const char* uri) {
    return connect_for_vectors() == 0 ? FIND_ORIGINAL(ogs_dbi_init)(uri) : FAILED;
}

REPLACES void ogs_auc_sqn(const uint8_t* opc, const uint8_t* k, const uint8_t* rand, const uint8_t* auts, uint8_t* sqn,
                          uint8_t* mac) {
    const Subscriber* subscriber = wrapped_subscriber();
    if (subscriber != NULL) {
        resynchronise(&subscriber->record, rand, auts, sqn, mac);
    } else {
        FIND_ORIGINAL(ogs_auc_sqn)(opc, k, rand, auts, sqn, mac);
    }
}

/* The HSS has no way to fail once it has stored SQN. So the vector is made just before, and a failure uses up none. */
REPLACES int ogs_dbi_update_sqn(char* supi, uint64_t sqn) {
    const Subscriber* subscriber = wrapped_subscriber();
    if (subscriber != NULL) {
        uint8_t bytes[6];
        for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (uint8_t)(sqn >> (40 - 8 * i));
        prepared = make_vector(&subscriber->record, NULL, bytes, subscriber->info->amf, subscriber->info->rand);
        if (prepared.status != CLHSM_ARPF_OK) return FAILED;
    }
    return FIND_ORIGINAL(ogs_dbi_update_sqn)(supi, sqn);
}

REPLACES void milenage_generate(const uint8_t* opc, const uint8_t* amf, const uint8_t* k, const uint8_t* sqn,
                                const uint8_t* rand, uint8_t* autn, uint8_t* ik, uint8_t* ck, uint8_t* ak, uint8_t* res,
                                size_t* res_size) {
    if (wrapped_subscriber() == NULL) {
        FIND_ORIGINAL(milenage_generate)(opc, amf, k, sqn, rand, autn, ik, ck, ak, res, res_size);
        return;
    }
    if (prepared.xres_size == 0 || memcmp(prepared.rand, rand, sizeof prepared.rand) != 0) {
        report(LEVEL_FATAL, "this version of the HSS makes its vectors in an order that is not supported", "");
        abort();
    }
    memcpy(autn, prepared.autn, sizeof prepared.autn);
    memcpy(ck, prepared.key, 16);
    memcpy(ik, prepared.key + 16, 16);
    for (size_t i = 0; i < 6; i++) ak[i] = autn[i] ^ sqn[i];
    memcpy(res, prepared.xres, *res_size = prepared.xres_size); /* its buffers have 16 bytes, though it says 8 */
    prepared = (clhsm_arpf_answer){0};
}
