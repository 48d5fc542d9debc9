#include "clients/token/columns.h"
#include "host/core/examples.h"
#include "host/crypto/curves.h"
#include "host/operations/ecqv.h"
#include "support/der.h"
#include "tests/support/token.h"

namespace clhsm::test {

TEST_CASE_METHOD(LoadedModule, "Implicit certificates' keys need no partition, and a key needs a session", "[module]") {
    client::PackedColumn data, issuers;
    const host::KnownAnswers answers = host::ecqv_pipeline.known_answers();
    for (const host::Example& example : answers.examples) {
        data.add(example.inputs[0]);
        issuers.add(example.inputs[1]);
    }
    Bytes keys(data.count() * 65);
    std::vector<std::uint32_t> sizes(data.count()), statuses(data.count());
    const std::array columns{data.as(CLHSM_COLUMN_DATA), issuers.as(CLHSM_COLUMN_PUBLIC_KEY),
                             CLHSM_COLUMN{CLHSM_COLUMN_RESULT, keys.data(), keys.size(), 65, nullptr, sizes.data()}};
    CK_MECHANISM mechanism{CKM_CLHSM_ECQV, nullptr, 0};
    CLHSM_BATCH batch{sizeof batch,   CKF_VERIFY_RECOVER, &mechanism,      CK_INVALID_HANDLE,   data.count(),
                      columns.data(), columns.size(),     statuses.data(), CLHSM_BATCH_SAVE_CPU};
    REQUIRE(module.batch().Run(CK_INVALID_HANDLE, &batch) == CKR_OK);
    CHECK((statuses == std::vector<std::uint32_t>{CKR_OK, CKR_PUBLIC_KEY_INVALID, CKR_OK, CKR_PUBLIC_KEY_INVALID}));
    CHECK(same_bytes(ByteView(keys).first(65), answers.examples[0].output));
    CHECK(!exists(home));

    batch.flags = 8;
    CHECK(module.batch().Run(CK_INVALID_HANDLE, &batch) == CKR_ARGUMENTS_BAD);
    batch.flags = 0;
    batch.hKey = 1;
    CHECK(module.batch().Run(CK_INVALID_HANDLE, &batch) == CKR_SESSION_HANDLE_INVALID);
}

TEST_CASE_METHOD(LoggedIn, "A single call reconstructs a key under its issuer's", "[module]") {
    const host::Example example = host::ecqv_pipeline.known_answers().examples.front();
    const CK_OBJECT_HANDLE issuer = session.create(key_template(CKO_PUBLIC_KEY, Scheme::profile_b)
                                                       .bytes(CKA_EC_POINT, example.inputs[1])
                                                       .flag(CKA_VERIFY_RECOVER, true));
    CHECK(once(module->C_VerifyRecoverInit, module->C_VerifyRecover, {CKM_CLHSM_ECQV, nullptr, 0}, issuer,
               example.inputs[0]) == to_hex(example.output));
}

TEST_CASE_METHOD(LoggedIn, "Each signature of a batch may have a curve of its own", "[module]") {
    client::PackedColumn curves, keys, data, signatures;
    const CK_MECHANISM hashing{CKM_ECDSA_SHA384, nullptr, 0};
    const auto add = [&](int signed_on, int named, std::string_view message) {
        const auto name_of = [](int nid) { return identifier_of(host::curve_with_nid(nid).value()); };
        const auto pair = session.generate_pair(
            CKM_EC_KEY_PAIR_GEN, Template().bytes(CKA_EC_PARAMS, name_of(signed_on)), Template().flag(CKA_SIGN, true));
        curves.add(name_of(named));
        keys.add(der::unwrap(der::octet_string, session.read(pair.first, CKA_EC_POINT)).value());
        data.add(bytes_of(message));
        signatures.add(hex(once(module->C_SignInit, module->C_Sign, hashing, pair.second, bytes_of("signed"))));
    };
    for (const int nid : {NID_secp384r1, NID_X9_62_prime256v1, NID_brainpoolP256r1}) add(nid, nid, "signed");
    add(NID_brainpoolP384r1, NID_brainpoolP384r1, "altered");
    add(NID_secp384r1, NID_brainpoolP384r1, "signed");
    add(NID_X9_62_prime256v1, NID_ED25519, "signed");

    std::vector<std::uint32_t> statuses(data.count());
    const std::array columns{curves.as(CLHSM_COLUMN_CURVE), keys.as(CLHSM_COLUMN_PUBLIC_KEY),
                             data.as(CLHSM_COLUMN_DATA), signatures.as(CLHSM_COLUMN_SIGNATURE)};
    CK_MECHANISM mechanism = hashing;
    const CLHSM_BATCH batch{sizeof batch,      CKF_VERIFY,      &mechanism,
                            CK_INVALID_HANDLE, data.count(),    columns.data(),
                            columns.size(),    statuses.data(), 0};
    REQUIRE(module.batch().Run(handle, &batch) == CKR_OK);
    CHECK((statuses == std::vector<std::uint32_t>{CKR_OK, CKR_OK, CKR_OK, CKR_SIGNATURE_INVALID, CKR_PUBLIC_KEY_INVALID,
                                                  CKR_PUBLIC_KEY_INVALID}));
}

} // namespace clhsm::test
