/* The UDM's vectors for wrapped keys. It has room for 16 bytes of K and of OPc, and keeps them until the SIM has
 * answered. So it gets a ticket in their place: a record's number here, and a mark that no database can have. */
#include "daemon.h"
#include "json.h"
#include "token.h"
#include "udm.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

void ogs_kdf_kausf(uint8_t* ck, uint8_t* ik, char* network, uint8_t* autn, uint8_t* kausf);
void ogs_kdf_xres_star(uint8_t* ck, uint8_t* ik, char* network, uint8_t* rand, uint8_t* xres, size_t xres_size,
                       uint8_t* xres_star);

/* A SIM's AUTS must come within so many later authentications. The UDM has one thread. */
enum { KEPT_RECORDS = 131072 };
static Record records[KEPT_RECORDS];
static uint64_t issued;
static uint8_t mark[16];

/* What the UDM has asked of Milenage. It names the network only in its next call. */
static struct {
    bool is_wrapped;
    const uint8_t *k, *sqn, *amf, *rand;
    clhsm_arpf_answer answer;
} asked;

static bool is_ticket(const uint8_t* opc) { return issued != 0 && memcmp(opc, mark, sizeof mark) == 0; }

static const Record* record_of(const uint8_t* k) {
    uint64_t number = 0;
    memcpy(&number, k, sizeof number);
    if (issued - number <= KEPT_RECORDS) return &records[number % KEPT_RECORDS];
    report(LEVEL_ERROR, "the SIM has answered too late, and must start again", "");
    return NULL;
}

static void answer_failure(int expected, clhsm_arpf_status status) {
    const int http = status == CLHSM_ARPF_BAD_NETWORK  ? BAD_REQUEST
                     : status == CLHSM_ARPF_BAD_RECORD ? SERVER_ERROR
                                                       : GATEWAY_TIMEOUT;
    replace_next_answer(expected, http, "The subscriber's keys cannot be used now");
}

REPLACES void* OpenAPI_authentication_subscription_parseFromJSON(void* json) {
    char* key = json_text(json, "encPermanentKey");
    char* opc = json_text(json, "encOpcKey");
    if (read_record(&records[issued % KEPT_RECORDS], key, opc, json_text(json, "protectionParameterId"),
                    json_text(json, "algorithmId"))) {
        if (issued == 0 && getrandom(mark, sizeof mark, 0) != sizeof mark) abort();
        const uint64_t number[2] = {issued++, 0};
        write_hex(key, (const uint8_t*)number, sizeof number);
        /* Without an OPc, the UDM answers 500 by itself. */
        if (opc != NULL && strlen(opc) >= 2 * sizeof mark) {
            write_hex(opc, mark, sizeof mark);
        } else {
            cJSON_DeleteItemFromObjectCaseSensitive(json, "encOpcKey");
        }
    }
    return FIND_ORIGINAL(OpenAPI_authentication_subscription_parseFromJSON)(json);
}

REPLACES void ogs_auc_sqn(const uint8_t* opc, const uint8_t* k, const uint8_t* rand, const uint8_t* auts, uint8_t* sqn,
                          uint8_t* mac) {
    if (!is_ticket(opc)) {
        FIND_ORIGINAL(ogs_auc_sqn)(opc, k, rand, auts, sqn, mac);
        return;
    }
    const clhsm_arpf_status status = resynchronise(record_of(k), rand, auts, sqn, mac);
    if (status != CLHSM_ARPF_OK && status != CLHSM_ARPF_BAD_AUTS) answer_failure(UNAUTHORIZED, status);
}

REPLACES void milenage_generate(const uint8_t* opc, const uint8_t* amf, const uint8_t* k, const uint8_t* sqn,
                                const uint8_t* rand, uint8_t* autn, uint8_t* ik, uint8_t* ck, uint8_t* ak, uint8_t* res,
                                size_t* res_size) {
    asked.is_wrapped = is_ticket(opc);
    if (!asked.is_wrapped) {
        FIND_ORIGINAL(milenage_generate)(opc, amf, k, sqn, rand, autn, ik, ck, ak, res, res_size);
        return;
    }
    asked.k = k;
    asked.sqn = sqn;
    asked.amf = amf;
    asked.rand = rand;
}

REPLACES void ogs_kdf_kausf(uint8_t* ck, uint8_t* ik, char* network, uint8_t* autn, uint8_t* kausf) {
    if (!asked.is_wrapped) {
        FIND_ORIGINAL(ogs_kdf_kausf)(ck, ik, network, autn, kausf);
        return;
    }
    asked.answer = make_vector(record_of(asked.k), network, asked.sqn, asked.amf, asked.rand);
    if (asked.answer.status != CLHSM_ARPF_OK) answer_failure(SUCCESS, asked.answer.status);
    memcpy(autn, asked.answer.autn, sizeof asked.answer.autn);
    memcpy(kausf, asked.answer.key, sizeof asked.answer.key);
}

REPLACES void ogs_kdf_xres_star(uint8_t* ck, uint8_t* ik, char* network, uint8_t* rand, uint8_t* xres, size_t xres_size,
                                uint8_t* xres_star) {
    if (!asked.is_wrapped) {
        FIND_ORIGINAL(ogs_kdf_xres_star)(ck, ik, network, rand, xres, xres_size, xres_star);
        return;
    }
    memcpy(xres_star, asked.answer.xres, sizeof asked.answer.xres);
    memset(&asked, 0, sizeof asked);
}
