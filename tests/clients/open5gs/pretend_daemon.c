/* Makes the calls that Open5GS's daemons make for one authentication, with a SQN of 32.
 *
 *     pretend-daemon udr DOCUMENT                    prints the subscription's names and values
 *     pretend-daemon udm RAND AUTS NAME VALUE...     prints the answers to a request, and to a resynchronisation
 *     pretend-daemon hss RAND AUTS DOCUMENT
 */
#include "pretend_aka.h"
#include "pretend_sbi.h"

#include "clients/open5gs/record.h"

#include <stdio.h>

static char supi[] = "imsi-1";
static char network[] = "5G:mnc001.mcc001.3gppnetwork.org";
static const uint8_t sqn[6] = {0, 0, 0, 0, 0, 32};
static AuthInfo info;
static uint8_t auts[14];
static struct { uint8_t autn[16], ck[16], ik[16], res[16]; } vector;
static char text[2 * sizeof vector + 1];

static int serve(void* request, void* data) { return request != data; }

static void generate(void) {
    uint8_t ak[6];
    size_t size = 8;
    milenage_generate(info.opc, info.amf, info.k, sqn, info.rand, vector.autn, vector.ik, vector.ck, ak, vector.res,
                      &size);
}

static bool resynchronises(void) {
    uint8_t accepted[6] = {0};
    uint8_t mac[8] = {0};
    ogs_auc_sqn(info.opc, info.k, info.rand, auts, accepted, mac);
    write_hex(text, accepted, sizeof accepted);
    return memcmp(mac, auts + sizeof accepted, sizeof mac) == 0;
}

static int as_udr(void) {
    Member json[MOST_MEMBERS] = {{"encPermanentKey", "cut"}, {"encOpcKey", "cut"}};
    if (ogs_dbi_auth_info(supi, &info) != 0) return 1;
    ogs_hex_to_ascii(info.k, sizeof info.k, json[0].text, sizeof json[0].text);
    OpenAPI_authentication_subscription_convertToJSON(json);
    for (const Member* member = json; member < json + MOST_MEMBERS; member++) {
        if (member->name[0] != '\0') (void)printf("%s %s\n", member->name, member->text);
    }
    return 0;
}

static int as_udm(char** words) {
    Member json[MOST_MEMBERS] = {0};
    if (ogs_sbi_server_start_all(serve) != 0) return 1;
    for (; words[0] != NULL && words[1] != NULL; words += 2) cJSON_AddStringToObject(json, words[0], words[1]);
    OpenAPI_authentication_subscription_parseFromJSON(json);
    read_hex(json_text(json, "encPermanentKey"), info.k, sizeof info.k);
    read_hex(json_text(json, "encOpcKey"), info.opc, sizeof info.opc);
    info.amf[0] = 0x80;
    generate();
    uint8_t kausf[32] = {0};
    ogs_kdf_kausf(vector.ck, vector.ik, network, vector.autn, kausf);
    ogs_kdf_xres_star(vector.ck, vector.ik, network, info.rand, vector.res, 8, vector.res);
    memcpy(vector.ck, kausf, sizeof vector.ck);
    memcpy(vector.ik, kausf + sizeof vector.ck, sizeof vector.ik);
    write_hex(text, (const uint8_t*)&vector, sizeof vector);
    ogs_sbi_server_send_response(stdout, text);
    return !(resynchronises() ? ogs_sbi_server_send_response(stdout, text)
                              : ogs_sbi_server_send_error(stdout, 401, NULL, "Re-sync MAC failed", supi, NULL));
}

static int as_hss(const char* rand) {
    if (ogs_dbi_init("mongodb://") != 0 || ogs_dbi_auth_info(supi, &info) != 0) return 1;
    read_hex(rand, info.rand, sizeof info.rand);
    (void)puts(resynchronises() ? text : "no resynchronisation");
    if (ogs_dbi_update_sqn(supi, sqn[5]) != 0) return puts("no vector") < 0;
    generate();
    write_hex(text, (const uint8_t*)&vector, sizeof vector - 8);
    return puts(text) < 0;
}

int main(int argc, char** argv) {
    pretend_document = argv[argc - 1];
    if (argc < 5) return as_udr();
    read_hex(argv[2], info.rand, sizeof info.rand);
    read_hex(argv[3], auts, sizeof auts);
    return strcmp(argv[1], "udm") == 0 ? as_udm(argv + 4) : as_hss(argv[2]);
}
