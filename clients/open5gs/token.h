/* Vectors for the UDM and the HSS, from the token that CLHSM_ARPF_URI names, or else CLHSM_SIDF_URI. */
#pragma once

#include "record.h"

/* Logs in before the daemon serves, which shows a wrong setting at once. Returns FAILED or zero. */
int connect_for_vectors(void);

/* These report a failure. `network` is NULL for a UMTS vector, and `record` is if it is no longer known. */
clhsm_arpf_answer make_vector(const Record* record, const char* network, const uint8_t* sqn, const uint8_t* amf,
                              const uint8_t* rand);
/* As Open5GS's ogs_auc_sqn, whose caller then compares `mac` with that in AUTS. */
clhsm_arpf_status resynchronise(const Record* record, const uint8_t* rand, const uint8_t* auts, uint8_t* sqn,
                                uint8_t* mac);

/* The functions of Open5GS's that both daemons have. */
void milenage_generate(const uint8_t* opc, const uint8_t* amf, const uint8_t* k, const uint8_t* sqn,
                       const uint8_t* rand, uint8_t* autn, uint8_t* ik, uint8_t* ck, uint8_t* ak, uint8_t* res,
                       size_t* res_size);
void ogs_auc_sqn(const uint8_t* opc, const uint8_t* k, const uint8_t* rand, const uint8_t* auts, uint8_t* sqn,
                 uint8_t* mac);
