// The mechanisms of clhsm/v2x.h. The values are CAMP's published ones for butterfly keys.
#include "reference/curves.h"
#include "tests/support/token.h"

namespace clhsm::test {
namespace {

struct Caterpillar : LoggedIn {
    static Template private_key(const char* value) {
        return Template()
            .number(CKA_CLASS, CKO_PRIVATE_KEY)
            .number(CKA_KEY_TYPE, CKK_EC)
            .bytes(CKA_EC_PARAMS, hex("06082a8648ce3d030107"))
            .bytes(CKA_VALUE, hex(value))
            .flag(CKA_DERIVE, true);
    }

    void use(const char* expansion_key, CK_ULONG for_encryption, const char* cocoon) {
        const Template key =
            Template().number(CKA_CLASS, CKO_SECRET_KEY).number(CKA_KEY_TYPE, CKK_AES).flag(CKA_DERIVE, true);
        parameters.butterfly = {session.create(Template(key).bytes(CKA_VALUE, hex(expansion_key))), 0x217d79e1, 0x11,
                                for_encryption};
        parameters.factor[31] = 1;
        std::ranges::copy(hex(cocoon), parameters.publicKey);
    }

    CK_RV derive_from(CK_OBJECT_HANDLE base, const Template& wanted = {}) {
        CK_MECHANISM mechanism{CKM_CLHSM_V2X_DERIVE, &parameters, sizeof parameters};
        std::vector<CK_ATTRIBUTE> list = wanted.attributes();
        return module->C_DeriveKey(handle, &mechanism, base, list.data(), list.size(), &made);
    }

    Caterpillar() {
        use("121d14216715e11d2d3787434a673b1b", 0,
            "022b18f3d93c4df3d9d1490e3a9ba5a0de9cfa73eddb95408bc1f2bf60cb3cf313");
    }

    Template signing = private_key("d418760f0cb2dcb856bc3c7217ad3aa36db6742ae1db655a3d28df88cbbf84e1");
    CLHSM_V2X_DERIVE_PARAMS parameters{};
    CK_OBJECT_HANDLE made = CK_INVALID_HANDLE;
};

} // namespace

TEST_CASE_METHOD(Caterpillar, "Butterfly expansion gives the published cocoon keys, and no other", "[module]") {
    CHECK(derive_from(session.create(signing)) == CKR_OK);
    use("f9fce2371b4523c0a75fc352ba7ebd8d", 1, "03b568fd55a7114254118e7463e85459bdd3c091342625b4a929541151bb8286be");
    const CK_OBJECT_HANDLE opening =
        session.create(private_key("4624a6f9f6bc6bd088a71ed97b3aee983b5cc2f574f64e96a531d2464137049f"));
    CHECK(derive_from(opening) == CKR_OK);
    parameters.butterfly.ulIndex++;
    CHECK(derive_from(opening) == CKR_MECHANISM_PARAM_INVALID);
    parameters.factor[31] = 0;
    CHECK(derive_from(opening) == CKR_MECHANISM_PARAM_INVALID);
}

TEST_CASE_METHOD(Caterpillar, "A derived key signs, and has no way to give its parent away", "[module]") {
    const CK_OBJECT_HANDLE base = session.create(signing);
    REQUIRE(derive_from(base) == CKR_OK);
    const Bytes digest(32, 7);
    const Bytes cocoon = hex("4d2093ed3ea27b15fcbd61806ffa13b36ae367f88c52397824a9bf67283d8cee");
    CHECK(reference::Ecdsa().verify(reference::public_key(client::Scheme::profile_b, cocoon), digest,
                                    hex(sign(plain(CKM_ECDSA), made, digest))));

    REQUIRE(set(made, Template().flag(CKA_DERIVE, true).flag(CKA_DECRYPT, true)) == CKR_OK);
    CHECK(set(made, Template().number(CKA_ALLOWED_MECHANISMS, CKM_ECDH1_DERIVE)) == CKR_ATTRIBUTE_READ_ONLY);
    CHECK(decrypt(plain(CKM_CLHSM_SUCI), made, Bytes(50)) == "CKR_MECHANISM_INVALID");
    CHECK(derive_from(made) == CKR_MECHANISM_INVALID);
    for (const Template& wanted :
         {Template().flag(CKA_SENSITIVE, false), Template().flag(CKA_EXTRACTABLE, true),
          Template().number(CKA_CLASS, CKO_SECRET_KEY), Template().number(CKA_ALLOWED_MECHANISMS, CKM_ECDH1_DERIVE)})
        CHECK(derive_from(base, wanted) == CKR_TEMPLATE_INCONSISTENT);
    CHECK(derive_from(session.create(Template(signing).flag(CKA_SIGN, false))) == CKR_KEY_FUNCTION_NOT_PERMITTED);
    REQUIRE(set(parameters.butterfly.hExpansionKey, Template().flag(CKA_DERIVE, false)) == CKR_OK);
    CHECK(derive_from(base) == CKR_KEY_FUNCTION_NOT_PERMITTED);
}

TEST_CASE_METHOD(Caterpillar, "A response that is not for the key gives nothing", "[module]") {
    CLHSM_V2X_DECRYPT_PARAMS opening{parameters.butterfly, {}};
    const CK_MECHANISM mechanism = with(CKM_CLHSM_V2X_DECRYPT, opening);
    const CK_OBJECT_HANDLE key = session.create(signing);
    CHECK(decrypt(mechanism, key, join({parameters.publicKey, Bytes(61)})) == "CKR_ENCRYPTED_DATA_INVALID");
    CHECK(decrypt(mechanism, key, join({parameters.publicKey, Bytes(60)})) == "CKR_ENCRYPTED_DATA_LEN_RANGE");
    CHECK(decrypt(mechanism, key, Bytes(94)) == "CKR_ENCRYPTED_DATA_INVALID");
}

} // namespace clhsm::test
