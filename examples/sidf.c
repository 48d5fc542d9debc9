/* De-conceals its arguments as one batch, with the PIN from CLHSM_PIN:
 *
 *     cc sidf.c $(pkg-config --cflags --libs clhsm-sidf) -o sidf
 *     ./sidf pkcs11:token=core suci-0-274-012-678-1-1-b2e9...
 */
#include <clhsm/sidf.h>

#include <stdio.h>
#include <string.h>

int main(int argc, char** argv) {
    char reason[512];
    clhsm_sidf* sidf = NULL;
    if (clhsm_sidf_new(argc > 1 ? argv[1] : "", NULL, 0, &sidf, reason, sizeof reason) != CLHSM_SIDF_OK) {
        (void)fprintf(stderr, "%s\n", reason);
        return 2;
    }

    clhsm_sidf_batch* batch = clhsm_sidf_batch_new(sidf);
    size_t count = 0;
    for (int i = 2; i < argc && clhsm_sidf_batch_add(batch, CLHSM_SIDF_TEXT, argv[i], strlen(argv[i])) == CLHSM_SIDF_OK;
         i++)
        count++;
    clhsm_sidf_batch_run(batch, NULL, 0); /* if the token fails, the items' answers say so too */

    size_t good = 0;
    for (size_t item = 0; item < count; item++) {
        const char* text = NULL;
        const int is_good = clhsm_sidf_batch_answer(batch, item, &text, NULL) == CLHSM_SIDF_OK;
        printf("%s%s\n", is_good ? "" : "error: ", text);
        good += is_good ? 1 : 0;
    }
    clhsm_sidf_batch_free(batch);
    clhsm_sidf_free(sidf);
    return good == (size_t)argc - 2 ? 0 : 1;
}
