// Keys from the PRF KDF and from passwords.
#include "emulator/mechanisms/given_mechanism.h"
#include "tests/support/token.h"

namespace clhsm::test {
namespace {

Template of_size(CK_ULONG size) { return Template().number(CKA_VALUE_LEN, size).flag(CKA_EXTRACTABLE, true); }

struct Kdfs : LoggedIn {
    Bytes value = hex("000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f");
    ByteView label = bytes_of("label");
    ByteView context = bytes_of("context");
    CK_PRF_KDF_PARAMS prf{CK_NIST_PRF_KDF_AES_CMAC,      input_pointer(label), 5, input_pointer(context), 7, 1,
                          LUNA_PRF_KDF_ENCODING_SCHEME_4};

    std::string shown(Made made) const {
        return made.code == CKR_OK ? to_hex(session.read(made.key, CKA_VALUE)) : client::name_of_code(made.code);
    }
    Made derived(CK_OBJECT_HANDLE base, const Template& wanted) {
        return derive_key(with(CKM_NIST_PRF_KDF, prf), base, wanted);
    }

    Made from_password(std::string_view password, std::string_view salt, CK_ULONG iterations, CK_ULONG function,
                       const Template& wanted) const {
        emulator::Pbkdf2Parameters parameters{CKZ_SALT_SPECIFIED, salt.data(), salt.size(), iterations,
                                              function,           nullptr,     0,           bytes_of(password).data(),
                                              password.size()};
        CK_MECHANISM mechanism = with(CKM_PKCS5_PBKD2, parameters);
        std::vector<CK_ATTRIBUTE> list = wanted.attributes();
        Made made;
        made.code = module->C_GenerateKey(handle, &mechanism, list.data(), list.size(), &made.key);
        return made;
    }
};

} // namespace

// The values are those of the KBKDF in Python's cryptography.
TEST_CASE_METHOD(Kdfs, "The PRF KDF lays its input out in each of Luna's ways", "[module]") {
    const CK_OBJECT_HANDLE base = session.create(secret_template(CKK_AES, value).flag(CKA_DERIVE, true));
    const std::vector<std::tuple<CK_ULONG, CK_ULONG, std::string>> examples{
        {CK_NIST_PRF_KDF_AES_CMAC, LUNA_PRF_KDF_ENCODING_SCHEME_1,
         "a35bb031c6f813b829069b51d3dbdf446b9d4dee59013620c0b0b3dc84cb4070b25159d7f2b07e52"},
        {CK_NIST_PRF_KDF_HMAC_SHA1, LUNA_PRF_KDF_ENCODING_SCHEME_2,
         "24094619ec68df10f826f5021cb933479817b2dd80969983fc1377f2bc8dc22547b7a8617e894df5"},
        {CK_NIST_PRF_KDF_HMAC_SHA256, LUNA_PRF_KDF_ENCODING_SCHEME_3,
         "c5115a8e2c9cf655fabbfecbe725e440a9838838f5b46130c654f368f780edd650d532c0fdeb6a35"},
        {CK_NIST_PRF_KDF_HMAC_SHA3_384, LUNA_PRF_KDF_ENCODING_SCHEME_4,
         "486a3b0fa7c7f05a624427458b19d4a8cbce05b72d8c033fcc60a59a08376a48eca8493e24456747"},
        {CK_NIST_PRF_KDF_AES_CMAC, LUNA_PRF_KDF_ENCODING_SCHEME_SCP03,
         "257a27da737042284e18e530de5136ea2ef726fc6e788ebe81320601b441a991a33d87374478486e"},
        {CK_NIST_PRF_KDF_HMAC_SHA512, LUNA_PRF_KDF_ENCODING_SCHEME_HID_KD,
         "12c8b2d7a1e8b7c2732270fe5d189aa11a1916f920e6af80a1c4019ccfc81a0d630e4fa49ac34589"},
    };
    for (const auto& [function, scheme, expected] : examples) {
        prf.prfType = function;
        prf.ulEncodingScheme = scheme;
        CHECK(shown(derived(base, of_size(40))) == expected);
    }
    prf.ulCounter = 255;
    CHECK(shown(derived(base, of_size(65))) == "CKR_MECHANISM_PARAM_INVALID");
    prf = {CK_NIST_PRF_KDF_HMAC_SHA1, prf.pLabel, 5, prf.pContext, 7, 2, LUNA_PRF_KDF_ENCODING_SCHEME_2};
    CHECK(shown(derived(base, of_size(20))) == std::get<2>(examples[1]).substr(40));
    CHECK(shown(derived(base, {})) == "CKR_TEMPLATE_INCOMPLETE");
    prf.prfType = CK_NIST_PRF_KDF_DES3_CMAC;
    CHECK(shown(derived(base, of_size(16))) == "CKR_KEY_TYPE_INCONSISTENT");
}

TEST_CASE_METHOD(Kdfs, "No MAC or cipher gives away a hidden key from the PRF KDF", "[module]") {
    const std::string refused = "CKR_KEY_FUNCTION_NOT_PERMITTED";
    const Bytes input = join({hex("00000001"), label, context});
    for (const auto& [type, function, mac] : {std::tuple(CKK_AES, CK_NIST_PRF_KDF_AES_CMAC, CKM_AES_CMAC),
                                              {CKK_DES3, CK_NIST_PRF_KDF_DES3_CMAC, CKM_DES3_CMAC},
                                              {CKK_GENERIC_SECRET, CK_NIST_PRF_KDF_HMAC_SHA256, CKM_SHA256_HMAC}}) {
        value = to_bytes(ByteView(value).first(24));
        value[0] += 2;
        prf.prfType = function;
        const CK_OBJECT_HANDLE base = session.create(secret_template(type, value).flag(CKA_DERIVE, true));
        CHECK(shown(derived(base, of_size(32))).starts_with(sign(plain(mac), base, input)));
        REQUIRE(derived(base, of_size(32).flag(CKA_SENSITIVE, true)).code == CKR_OK);
        CHECK(sign(plain(mac), base, input) == refused);
        CHECK(shown(derived(base, of_size(32))) == refused);
        if (type == CKK_DES3) CHECK(encrypt(plain(CKM_DES3_ECB), base, input) == refused);
        if (type != CKK_AES) continue;
        for (const CK_MECHANISM_TYPE mode : {CKM_AES_OFB, CKM_AES_CFB8, CKM_AES_CFB128})
            CHECK(decrypt({mode, value.data(), 16}, base, input) == refused);
        CHECK(sign({CKM_AES_GMAC, value.data(), 12}, base, input) == refused);
    }
    // A zero at its end leaves it the same key to HMAC.
    const CK_OBJECT_HANDLE longer = session.create(secret_template(CKK_GENERIC_SECRET, join({value, Bytes(1)})));
    CHECK(sign(plain(CKM_SHA256_HMAC), longer, input) == refused);
}

TEST_CASE_METHOD(Kdfs, "PBKDF2 gives the RFCs' keys, which count as imported", "[module]") {
    // RFC 6070 and RFC 7914 section 11.
    CHECK(shown(from_password("password", "salt", 4096, CKP_PKCS5_PBKD2_HMAC_SHA1, of_size(20))) ==
          "4b007901b765489abead49d926f721d065a429c1");
    CHECK(shown(from_password("passwd", "salt", 1, CKP_PKCS5_PBKD2_HMAC_SHA256, of_size(40))) ==
          "55ac046e56e3089fec1691c22544b605f94185216dde0465e68b9d57c20dacbc49ca9cccf179b645");
    CHECK(shown(from_password("", "", 1, CKP_PKCS5_PBKD2_HMAC_SHA1, of_size(8))) == "1e437a1c79d75be6");
    for (const CK_ULONG iterations : {0UL, 5000001UL, ~0UL})
        CHECK(from_password("a", "b", iterations, CKP_PKCS5_PBKD2_HMAC_SHA1, of_size(21)).code ==
              CKR_MECHANISM_PARAM_INVALID);

    const Template to_wrap = aes_template().number(CKA_KEY_TYPE, CKK_AES).flag(CKA_WRAP, true).flag(CKA_DECRYPT, false);
    const CK_OBJECT_HANDLE known = from_password("a", "b", 1, CKP_PKCS5_PBKD2_HMAC_SHA1, to_wrap).key;
    CHECK((!session.read_flag(known, CKA_LOCAL) && !session.read_flag(known, CKA_NEVER_EXTRACTABLE)));
    const CK_OBJECT_HANDLE secret = session.generate(CKM_AES_KEY_GEN, of_size(32).flag(CKA_SENSITIVE, true));
    CHECK(wrap(plain(CKM_AES_KWP), known, secret) == "CKR_KEY_NOT_WRAPPABLE");
}

} // namespace clhsm::test
