// Ciphers, digests and MACs: against the standards' examples, and the same whole as in any parts.
#include "tests/opencl/cases.h"
#include "tests/support/token.h"

namespace clhsm::test {
namespace {

struct CipherExample {
    CK_MECHANISM mechanism;
    const char* key;
    const char* plaintext;
    const char* ciphertext;
};

// SP 800-38A appendix F.
constexpr const char* nist_key = "2b7e151628aed2a6abf7158809cf4f3c";
constexpr const char* nist_text = "6bc1bee22e409f96e93d7e117393172aae2d8a571e03ac9c9eb76fac45af8e51";

struct Ciphers : LoggedIn {
    Bytes iv = hex("000102030405060708090a0b0c0d0e0f");
    Bytes associated = hex("feedfacedeadbeeffeedfacedeadbeefabaddad2");
    Bytes nonce = hex("cafebabefacedbaddecaf888");
    CK_AES_CTR_PARAMS counter{
        32, {0xf0, 0xf1, 0xf2, 0xf3, 0xf4, 0xf5, 0xf6, 0xf7, 0xf8, 0xf9, 0xfa, 0xfb, 0xfc, 0xfd, 0xfe, 0xff}};
    CK_GCM_PARAMS gcm{nonce.data(), 12, 96, associated.data(), associated.size(), 128};
    CK_MECHANISM padded{CKM_AES_CBC_PAD, iv.data(), 16};
    CK_OBJECT_HANDLE key = session.create(secret_template(CKK_AES, hex(nist_key)));

    // In random parts, each in place, and each asked for its length and given too little room first.
    Bytes in_parts(bool encrypts, CK_MECHANISM mechanism, CK_OBJECT_HANDLE under, ByteView input,
                   reference::Random& random) const {
        REQUIRE((encrypts ? module->C_EncryptInit : module->C_DecryptInit)(handle, &mechanism, under) == CKR_OK);
        Bytes output;
        for (bool is_last = false; !is_last;) {
            is_last = input.empty() && random() % 2 == 0;
            const std::size_t taken = std::min<std::size_t>(input.size(), random() % 40);
            Bytes buffer = join({input.first(taken), Bytes(300)});
            input = input.subspan(taken);
            const auto step = [&](CK_BYTE* target, CK_ULONG& size) {
                if (is_last) return (encrypts ? module->C_EncryptFinal : module->C_DecryptFinal)(handle, target, &size);
                return (encrypts ? module->C_EncryptUpdate : module->C_DecryptUpdate)(handle, buffer.data(), taken,
                                                                                      target, &size);
            };
            CK_ULONG most = 0;
            CK_ULONG size = 0;
            REQUIRE(step(nullptr, most) == CKR_OK);
            if (step(buffer.data(), size) == CKR_BUFFER_TOO_SMALL) REQUIRE(step(buffer.data(), size) == CKR_OK);
            CHECK(size <= most);
            append(output, ByteView(buffer).first(size));
        }
        return output;
    }

    std::string digest(CK_MECHANISM_TYPE type, ByteView data) const {
        const auto start = [&](CK_SESSION_HANDLE on, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE /*key*/) {
            return module->C_DigestInit(on, mechanism);
        };
        return once(start, module->C_Digest, plain(type), 0, data);
    }
};

} // namespace

TEST_CASE_METHOD(Ciphers, "Each mode gives its standard's example", "[module]") {
    const std::vector<CipherExample> examples{
        {plain(CKM_AES_ECB), nist_key, nist_text, "3ad77bb40d7a3660a89ecaf32466ef97f5d3d58503b9699de785895a96fdbaaf"},
        {{CKM_AES_CBC, iv.data(), 16},
         nist_key,
         nist_text,
         "7649abac8119b246cee98e9b12e9197d5086cb9b507219ee95db113a917678b2"},
        {with(CKM_AES_CTR, counter), nist_key, nist_text,
         "874d6191b620e3261bef6864990db6ce9806f66b7970fdff8617187bb9fffdff"},
        // The GCM specification's test case 4, RFC 3394 section 4.1 and RFC 5649 section 6.
        {with(CKM_AES_GCM, gcm), "feffe9928665731c6d6a8f9467308308",
         "d9313225f88406e5a55909c5aff5269a86a7a9531534f7da2e4c303d8a318a72"
         "1c3c0c95956809532fcf0e2449a6b525b16aedf5aa0de657ba637b39",
         "42831ec2217774244b7221b784d0d49ce3aa212f2c02a4e035c17e2329aca12e"
         "21d514b25466931c7d8f6a5aac84aa051ba30b396a0aac973d58e091"
         "5bc94fbc3221a5db94fae95ae7121a47"},
        {plain(CKM_AES_KW), "000102030405060708090a0b0c0d0e0f", "00112233445566778899aabbccddeeff",
         "1fa68b0a8112b447aef34bd8fb5a7b829d3e862371d2cfe5"},
        {plain(CKM_AES_KWP), "5840df6e29b02af1ab493b705bf16ea1ae8338f4dcc176a8", "466f7250617369",
         "afbeb0f07dfbf5419200f2ccb50bb24f"},
        {plain(CKM_AES_KEY_WRAP_PAD), "5840df6e29b02af1ab493b705bf16ea1ae8338f4dcc176a8",
         "c37b7e6492584340bed12207808941155068f738",
         "138bdeaa9b8fa7fc61f97742e72248ee5ae6ae5360d1ae6a5f54f373fa543b6a"},
    };
    for (const CipherExample& example : examples) {
        const CK_OBJECT_HANDLE under = session.create(secret_template(CKK_AES, hex(example.key)));
        CHECK(encrypt(example.mechanism, under, hex(example.plaintext)) == example.ciphertext);
        CHECK(decrypt(example.mechanism, under, hex(example.ciphertext)) == example.plaintext);
    }
    // SP 800-67 appendix B.
    const CK_OBJECT_HANDLE des =
        session.create(secret_template(CKK_DES3, hex("0123456789abcdef23456789abcdef01456789abcdef0123")));
    CHECK(encrypt(plain(CKM_DES3_ECB), des, bytes_of("The qufc")) == "a826fd8ce53b855f");
    CHECK(encrypt(padded, key, Bytes(13, 7)) ==
          encrypt({CKM_AES_CBC, iv.data(), 16}, key, join({Bytes(13, 7), Bytes(3, 3)})));
}

TEST_CASE_METHOD(Ciphers, "Any parts, in place and with retries, give what one call gives", "[module]") {
    reference::Random random = seeded(21);
    const CK_OBJECT_HANDLE des = session.generate(CKM_DES2_KEY_GEN, {});
    for (const auto& [mechanism, under, unit] :
         {std::tuple(plain(CKM_AES_ECB), key, 16U), std::tuple(CK_MECHANISM{CKM_AES_CBC, iv.data(), 16}, key, 16U),
          std::tuple(padded, key, 1U), std::tuple(with(CKM_AES_CTR, counter), key, 1U),
          std::tuple(with(CKM_AES_GCM, gcm), key, 1U), std::tuple(plain(CKM_AES_KWP), key, 3U),
          std::tuple(CK_MECHANISM{CKM_DES3_CBC_PAD, iv.data(), 8}, des, 1U)}) {
        for (std::size_t size = unit == 3 ? 3 : 0; size < 100; size += unit) {
            INFO(mechanism.mechanism << " on " << size);
            const Bytes plaintext = random_bytes(random, size);
            const Bytes ciphertext = hex(encrypt(mechanism, under, plaintext));
            CHECK(in_parts(true, mechanism, under, plaintext, random) == ciphertext);
            CHECK(in_parts(false, mechanism, under, ciphertext, random) == plaintext);
        }
    }
}

TEST_CASE_METHOD(Ciphers, "Wrong lengths, padding, tags and parameters get the standard's codes", "[module]") {
    CHECK(encrypt(plain(CKM_AES_ECB), key, Bytes(17)) == "CKR_DATA_LEN_RANGE");
    CHECK(encrypt(plain(CKM_AES_KW), key, Bytes(8)) == "CKR_DATA_LEN_RANGE");
    CHECK(decrypt(padded, key, {}) == "CKR_ENCRYPTED_DATA_LEN_RANGE");
    CHECK(decrypt(with(CKM_AES_GCM, gcm), key, Bytes(15)) == "CKR_ENCRYPTED_DATA_LEN_RANGE");
    CHECK(encrypt(plain(CKM_AES_CBC), key, Bytes(16)) == "CKR_MECHANISM_PARAM_INVALID");
    CHECK(encrypt(plain(CKM_DES3_ECB), key, Bytes(16)) == "CKR_KEY_TYPE_INCONSISTENT");
    for (const Bytes& block :
         {Bytes(16, 0), Bytes(16, 17), join({Bytes(15, 3), Bytes{2}}), join({Bytes(1), Bytes(15, 16)})})
        CHECK(decrypt(padded, key, hex(encrypt({CKM_AES_CBC, iv.data(), 16}, key, block))) ==
              "CKR_ENCRYPTED_DATA_INVALID");

    // The counter's last 9 bits are 0x0ff, which leaves 257 blocks.
    counter.ulCounterBits = 9;
    CHECK(encrypt(with(CKM_AES_CTR, counter), key, Bytes(4112)).size() == 8224);
    CHECK(encrypt(with(CKM_AES_CTR, counter), key, Bytes(4113)) == "CKR_DATA_LEN_RANGE");

    CK_MECHANISM sealing = with(CKM_AES_GCM, gcm);
    Bytes sealed = hex(encrypt(sealing, key, Bytes(40, 7)));
    sealed.back() ^= 1;
    Bytes output(40);
    CK_ULONG size = output.size();
    REQUIRE(module->C_DecryptInit(handle, &sealing, key) == CKR_OK);
    CHECK(module->C_Decrypt(handle, sealed.data(), sealed.size(), output.data(), &size) == CKR_ENCRYPTED_DATA_INVALID);
    CHECK(output == Bytes(40));
}

TEST_CASE_METHOD(Ciphers, "GCM with no IV draws one and appends it, as a Luna does", "[module]") {
    CK_GCM_PARAMS without{nullptr, 0, 0, nullptr, 0, 96};
    Bytes sealed = hex(encrypt(with(CKM_AES_GCM, without), key, hex("abcd")));
    REQUIRE(sealed.size() == 2 + 12 + 16);
    CHECK(encrypt(with(CKM_AES_GCM, without), key, hex("abcd")) != to_hex(sealed));
    CHECK(decrypt(with(CKM_AES_GCM, without), key, sealed) == "CKR_MECHANISM_PARAM_INVALID");
    CK_GCM_PARAMS drawn{&sealed[14], 16, 128, nullptr, 0, 96};
    CHECK(decrypt(with(CKM_AES_GCM, drawn), key, ByteView(sealed).first(14)) == "abcd");
}

TEST_CASE_METHOD(Ciphers, "Digests and MACs give their standards' examples", "[module]") {
    // The starts of the digests of "abc" in FIPS 180-4's and FIPS 202's examples.
    for (const auto& [type, start] : {std::pair(CKM_SHA_1, "a9993e364706816a"),
                                      {CKM_SHA224, "23097d223405d822"},
                                      {CKM_SHA256, "ba7816bf8f01cfea"},
                                      {CKM_SHA384, "cb00753f45a35e8b"},
                                      {CKM_SHA512, "ddaf35a193617aba"},
                                      {CKM_SHA512_224, "4634270f707b6a54"},
                                      {CKM_SHA512_256, "53048e2681941ef9"},
                                      {CKM_SHA3_224, "e642824c3f8cf24a"},
                                      {CKM_SHA3_256, "3a985da74fe225b2"},
                                      {CKM_SHA3_384, "ec01498288516fc9"},
                                      {CKM_SHA3_512, "b751850b1a57168a"},
                                      {0x80000112UL, "23097d223405d822"}})
        CHECK(digest(type, bytes_of("abc")).substr(0, 16) == start);

    // RFC 4231 test case 2 and RFC 4493 section 4. A MAC that is left half done must not taint the next.
    const CK_OBJECT_HANDLE jefe = session.create(secret_template(CKK_GENERIC_SECRET, bytes_of("Jefe")));
    const ByteView question = bytes_of("what do ya want for nothing?");
    CK_MECHANISM hmac = plain(CKM_SHA256_HMAC);
    REQUIRE(module->C_SignInit(handle, &hmac, jefe) == CKR_OK);
    REQUIRE(module->C_SignUpdate(handle, iv.data(), 5) == CKR_OK);
    REQUIRE(module->C_SignInit(handle, nullptr, jefe) == CKR_OK);
    const std::string tag = "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843";
    CHECK(sign(hmac, jefe, question) == tag);
    CHECK(sign(plain(CKM_SHA512_HMAC), jefe, question).substr(0, 16) == "164b7a7bfcf819e2");
    CHECK(verify(hmac, jefe, question, hex(tag)) == CKR_OK);
    CHECK(verify(hmac, jefe, question.subspan(1), hex(tag)) == CKR_SIGNATURE_INVALID);
    CHECK(verify(hmac, jefe, question, hex(tag.substr(0, 16))) == CKR_SIGNATURE_LEN_RANGE);
    CK_ULONG size = 8;
    CHECK(sign(with(CKM_SHA256_HMAC_GENERAL, size), jefe, question) == tag.substr(0, 16));
    size = 0;
    CHECK(verify(with(CKM_SHA256_HMAC_GENERAL, size), jefe, question, {}) == CKR_MECHANISM_PARAM_INVALID);
    CHECK(sign(plain(CKM_AES_CMAC), key, {}) == "bb1d6929e95937287fa37d129b756746");
    CHECK(sign(plain(CKM_AES_CMAC), key, ByteView(hex(nist_text)).first(16)) == "070a16b46b4d4144f79bdd9dd04a287c");
    Bytes zeros(16);
    CHECK(sign(plain(CKM_AES_MAC), key, Bytes(20, 1)) ==
          encrypt({CKM_AES_CBC, zeros.data(), 16}, key, join({Bytes(20, 1), Bytes(12)})).substr(32, 16));
}

TEST_CASE_METHOD(Ciphers, "A triple DES key makes a CBC-MAC, and derives no more than a digest's length", "[module]") {
    const Template readable = Template().flag(CKA_DERIVE, true).flag(CKA_EXTRACTABLE, true);
    const CK_OBJECT_HANDLE des = session.generate(CKM_DES3_KEY_GEN, readable);
    Bytes zeros(8);
    CHECK(sign(plain(CKM_DES3_MAC), des, Bytes(11, 1)) ==
          encrypt({CKM_DES3_CBC, zeros.data(), 8}, des, join({Bytes(11, 1), Bytes(5)})).substr(16, 8));
    const CK_MECHANISM sha256 = plain(CKM_SHA256_KEY_DERIVATION);
    CHECK(to_hex(session.read(derive_key(sha256, des, {}).key, CKA_VALUE)) ==
          digest(CKM_SHA256, session.read(des, CKA_VALUE)));
    CHECK(derive_key(sha256, des, Template().number(CKA_VALUE_LEN, 33)).code == CKR_KEY_SIZE_RANGE);
}

TEST_CASE_METHOD(Ciphers, "A hidden key is not digested if its digest could stand for it in an HMAC", "[module]") {
    const auto digest_key = [&](CK_ULONG size, bool is_readable) {
        const CK_OBJECT_HANDLE secret = session.generate(
            CKM_GENERIC_SECRET_KEY_GEN, Template().number(CKA_VALUE_LEN, size).flag(CKA_EXTRACTABLE, is_readable));
        CK_MECHANISM sha256 = plain(CKM_SHA256);
        REQUIRE(module->C_DigestInit(handle, &sha256) == CKR_OK);
        const CK_RV code = module->C_DigestKey(handle, secret);
        Bytes sum(32);
        CK_ULONG room = sum.size();
        CHECK(module->C_DigestFinal(handle, sum.data(), &room) ==
              (code == CKR_OK ? CKR_OK : CKR_OPERATION_NOT_INITIALIZED));
        return code;
    };
    CHECK(digest_key(64, false) == CKR_OK);
    CHECK(digest_key(65, true) == CKR_OK);
    CHECK(digest_key(65, false) == CKR_KEY_INDIGESTIBLE);
}

TEST_CASE_METHOD(Ciphers, "A digest takes parts, a key and the plaintext of a dual-function call", "[module]") {
    CK_MECHANISM sha256 = plain(CKM_SHA256);
    CK_MECHANISM ecb = plain(CKM_AES_ECB);
    Bytes buffer = hex(nist_text);
    CK_ULONG size = buffer.size();
    REQUIRE(module->C_DigestInit(handle, &sha256) == CKR_OK);
    REQUIRE(module->C_EncryptInit(handle, &ecb, key) == CKR_OK);
    CHECK(module->C_DigestUpdate(handle, iv.data(), 3) == CKR_OK);
    CHECK(module->C_DigestKey(handle, key) == CKR_OK);
    CHECK(module->C_DigestEncryptUpdate(handle, buffer.data(), buffer.size(), buffer.data(), &size) == CKR_OK);
    CHECK(to_hex(buffer).substr(0, 8) == "3ad77bb4");
    CHECK(module->C_DigestFinal(handle, buffer.data(), &size) == CKR_OK);
    CHECK(to_hex(buffer) == digest(CKM_SHA256, hex(std::string("000102") + nist_key + nist_text)));
}

TEST_CASE_METHOD(Ciphers, "Each ECIES cipher is SEC 1's scheme, made of the module's other mechanisms", "[module]") {
    const auto [public_key, private_key] = session.generate_pair(
        CKM_EC_KEY_PAIR_GEN, Template().bytes(CKA_EC_PARAMS, hex("06052b81040022")), Template().flag(CKA_DERIVE, true));
    Bytes zeros(16);
    CK_GCM_PARAMS zero_gcm{zeros.data(), 12, 96, nullptr, 0, 128};
    const Bytes plaintext(24, 0x61);
    for (const auto& [scheme, cipher] : {std::pair(CKES_XOR, plain(0)),
                                         {CKES_AES_CBC_PAD, {CKM_AES_CBC_PAD, zeros.data(), 16}},
                                         {CKES_DES3_CBC, {CKM_DES3_CBC, zeros.data(), 8}},
                                         {CKES_AES_GCM, with(CKM_AES_GCM, zero_gcm)},
                                         {CKES_AES_KW, plain(CKM_AES_KW)},
                                         {CKES_AES_KWP, plain(CKM_AES_KWP)}}) {
        INFO(scheme);
        CK_ECIES_PARAMS parameters{CKDHP_STANDARD,   0x80000005, 3,   iv.data(), scheme,      192,
                                   CKMS_HMAC_SHA256, 256,        256, 2,         nonce.data()};
        Bytes sealed = hex(encrypt(with(CKM_ECIES, parameters), public_key, plaintext));
        const ByteView middle = ByteView(sealed).subspan(97, sealed.size() - 97 - 32);
        CK_ECDH1_DERIVE_PARAMS agreement{CKD_SHA384_KDF, 3, iv.data(), 97, sealed.data()};
        const Bytes keys = session.read(
            derive_key(with(CKM_ECDH1_DERIVE, agreement), private_key, Template().number(CKA_VALUE_LEN, 24 + 32)).key,
            CKA_VALUE);
        const CK_OBJECT_HANDLE mac_key = session.create(secret_template(CKK_GENERIC_SECRET, ByteView(keys).last(32)));
        CHECK(verify(plain(CKM_SHA256_HMAC), mac_key, join({middle, hex("cafe")}), ByteView(sealed).last(32)) ==
              CKR_OK);
        if (scheme == CKES_XOR) {
            CHECK(std::equal(middle.begin(), middle.end(), keys.begin(), [](int a, int b) { return (a ^ b) == 0x61; }));
        } else {
            const Template cipher_key =
                secret_template(scheme == CKES_DES3_CBC ? CKK_DES3 : CKK_AES, ByteView(keys).first(24));
            CHECK(encrypt(cipher, session.create(cipher_key), plaintext) == to_hex(middle));
        }
        CHECK(decrypt(with(CKM_ECIES, parameters), private_key, sealed) == to_hex(plaintext));
        sealed[100] ^= 1;
        CHECK(decrypt(with(CKM_ECIES, parameters), private_key, sealed) == "CKR_ENCRYPTED_DATA_INVALID");
    }
}

TEST_CASE_METHOD(Ciphers, "OFB and CFB give SP 800-38A's examples, under Luna's numbers too", "[module]") {
    reference::Random random = seeded(38);
    for (const auto& [type, lunas, expected] :
         {std::tuple(CKM_AES_OFB, 0x8000011AUL, "3b3fd92eb72dad20333449f8e83cfb4a7789508d16918f03f53c52dac54ed825"),
          {CKM_AES_CFB8, 0x80000118UL, "3b79424c9c0dd436bace9e0ed4586a4f32b9ded50ae3ba69d472e88267fb5052"},
          {CKM_AES_CFB128, 0x80000119UL, "3b3fd92eb72dad20333449f8e83cfb4ac8a64537a0b3a93fcde3cdad9f1ce58b"}}) {
        CHECK(encrypt({lunas, iv.data(), 16}, key, hex(nist_text)) == expected);
        CHECK(to_hex(in_parts(true, {type, iv.data(), 16}, key, hex(nist_text), random)) == expected);
        CHECK(in_parts(false, {type, iv.data(), 16}, key, ByteView(hex(expected)).first(21), random) ==
              to_bytes(ByteView(hex(nist_text)).first(21)));
        CHECK(encrypt(plain(type), key, iv) == "CKR_MECHANISM_PARAM_INVALID");
    }
}

TEST_CASE_METHOD(Ciphers, "GMAC takes a bare IV or GCM's parameters, whose data comes first", "[module]") {
    const std::string tag = "d94465dc055ccdddbd9004d06c694bdb"; // from Python's cryptography
    CHECK(sign({CKM_AES_GMAC, nonce.data(), 12}, key, join({associated, hex(nist_text)})) == tag);
    gcm.ulTagBits = 96;
    CHECK(sign(with(0x80000126, gcm), key, hex(nist_text)) == tag.substr(0, 24));
    CHECK(verify(with(CKM_AES_GMAC, gcm), key, hex(nist_text), hex(tag.substr(0, 24))) == CKR_OK);
    CHECK(verify(with(CKM_AES_GMAC, gcm), key, {}, hex(tag.substr(0, 24))) == CKR_SIGNATURE_INVALID);
    gcm.ulIvLen = 0;
    CHECK(sign(with(CKM_AES_GMAC, gcm), key, iv) == "CKR_MECHANISM_PARAM_INVALID");
}

TEST_CASE_METHOD(Ciphers, "SHAKE gives as many bytes as it is asked for", "[module]") {
    const auto shake = [&](CK_MECHANISM_TYPE type, CK_SHAKE_PARAMS parameters) {
        const auto start = [&](CK_SESSION_HANDLE on, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE /*key*/) {
            return module->C_DigestInit(on, mechanism);
        };
        return once(start, module->C_Digest, with(type, parameters), 0, {});
    };
    // NIST's examples for the empty message.
    CHECK(shake(CKM_SHAKE_128, {5}) == "7f9c2ba4e8");
    CHECK(shake(CKM_SHAKE_256, {512}).substr(992) == "1fd166c796b9cc258a064a8f57e27f2a");
    for (const CK_ULONG size : {0UL, 65537UL}) CHECK(shake(CKM_SHAKE_256, {size}) == "CKR_MECHANISM_PARAM_INVALID");
}

} // namespace clhsm::test
