// RSA, DSA, Diffie-Hellman and every curve. OpenSSL checks the results from nothing but the keys' attributes.
#include "clients/token/columns.h"
#include "emulator/mechanisms/given_mechanism.h"
#include "host/crypto/curves.h"
#include "host/operations/signatures.h"
#include "support/der.h"
#include "support/points.h"
#include "tests/support/token.h"

#include <openssl/rsa.h>
#include <openssl/x509.h>

namespace clhsm::test {
namespace {

const ByteView message = bytes_of("a message");

struct PublicKeys : LoggedIn {
    host::Pkey in_openssl(CK_OBJECT_HANDLE key) const {
        const Bytes info = session.read(key, CKA_PUBLIC_KEY_INFO);
        const std::uint8_t* start = info.data();
        host::Pkey decoded(d2i_PUBKEY(nullptr, &start, static_cast<long>(info.size())));
        REQUIRE(decoded != nullptr);
        return decoded;
    }

    // A salt of 0 means no PSS.
    bool openssl_accepts(CK_OBJECT_HANDLE key, const char* hash, ByteView signature, int salt = 0) const {
        const host::DigestContext context(EVP_MD_CTX_new());
        EVP_PKEY_CTX* options = nullptr;
        REQUIRE(EVP_DigestVerifyInit_ex(context.get(), &options, hash, nullptr, nullptr, in_openssl(key).get(),
                                        nullptr) == 1);
        if (salt != 0) {
            EVP_PKEY_CTX_set_rsa_padding(options, RSA_PKCS1_PSS_PADDING);
            EVP_PKEY_CTX_set_rsa_pss_saltlen(options, salt);
            EVP_PKEY_CTX_set_rsa_mgf1_md_name(options, "SHA224", nullptr);
        }
        return EVP_DigestVerify(context.get(), signature.data(), signature.size(), message.data(), message.size()) == 1;
    }

    static Bytes pair_in_der(ByteView signature) {
        const int half = static_cast<int>(signature.size() / 2);
        const Handle<ECDSA_SIG, ECDSA_SIG_free> pair(ECDSA_SIG_new());
        ECDSA_SIG_set0(pair.get(), BN_bin2bn(signature.data(), half, nullptr),
                       BN_bin2bn(signature.data() + half, half, nullptr));
        Bytes der(200);
        std::uint8_t* end = der.data();
        der.resize(static_cast<std::size_t>(i2d_ECDSA_SIG(pair.get(), &end)));
        return der;
    }

    // Signs the message, and checks that the module takes that signature and no other.
    Bytes signed_by(CK_MECHANISM mechanism, std::pair<CK_OBJECT_HANDLE, CK_OBJECT_HANDLE> pair) const {
        Bytes signature = hex(sign(mechanism, pair.second, message));
        CHECK(verify(mechanism, pair.first, message, signature) == CKR_OK);
        CHECK(verify(mechanism, pair.first, message.subspan(1), signature) == CKR_SIGNATURE_INVALID);
        CHECK(verify(mechanism, pair.first, message, Bytes(signature.size(), 0xff)) == CKR_SIGNATURE_INVALID);
        CHECK(verify(mechanism, pair.first, message, ByteView(signature).subspan(1)) == CKR_SIGNATURE_LEN_RANGE);
        return signature;
    }

    std::pair<CK_OBJECT_HANDLE, CK_OBJECT_HANDLE> rsa_pair(const Template& private_key = {}) const {
        return session.generate_pair(CKM_RSA_PKCS_KEY_PAIR_GEN,
                                     Template().number(CKA_MODULUS_BITS, 1024).flag(CKA_VERIFY_RECOVER, true),
                                     private_key);
    }
};

} // namespace

TEST_CASE_METHOD(PublicKeys, "ECDSA and ECDH on every Weierstrass curve agree with OpenSSL", "[module]") {
    for (const host::CurveFacts& curve : host::all_curves) {
        if (curve.form != host::CurveForm::weierstrass) continue;
        INFO(OBJ_nid2sn(curve.nid));
        const EC_GROUP* group = host::group_of(host::curve_with_nid(curve.nid).value());
        CHECK(static_cast<std::size_t>(EC_GROUP_order_bits(group)) == curve.order_bits);
        CHECK((BN_is_one(EC_GROUP_get0_cofactor(group)) == 0) == curve.has_cofactor);
        const Template on_curve =
            Template().bytes(CKA_EC_PARAMS, identifier_of(host::curve_with_nid(curve.nid).value()));
        const auto pair = session.generate_pair(CKM_EC_KEY_PAIR_GEN, on_curve, Template().flag(CKA_DERIVE, true));
        for (const auto& [type, hash] :
             {std::pair(CKM_ECDSA_SHA1, "SHA1"), {0x80000123UL, "SHA256"}, {CKM_ECDSA_SHA3_512, "SHA3-512"}})
            CHECK(openssl_accepts(pair.first, hash, pair_in_der(signed_by(plain(type), pair))));

        const host::Pkey peer(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", OBJ_nid2sn(curve.nid)));
        const host::PkeyContext context(EVP_PKEY_CTX_new(peer.get(), nullptr));
        Bytes secret(curve.size);
        Bytes point(1 + 2 * curve.size);
        std::size_t size = secret.size();
        EVP_PKEY_derive_init(context.get());
        EVP_PKEY_derive_set_peer(context.get(), in_openssl(pair.first).get());
        REQUIRE(EVP_PKEY_derive(context.get(), secret.data(), &size) == 1);
        EVP_PKEY_get_octet_string_param(peer.get(), "encoded-pub-key", point.data(), point.size(), &size);
        // A binary curve's short form does not go by the parity of y.
        for (Bytes form :
             {point, curve.has_cofactor ? point : compress_point(point), der::wrap(der::octet_string, {point})}) {
            CK_ECDH1_DERIVE_PARAMS parameters{CKD_NULL, 0, nullptr, form.size(), form.data()};
            CHECK(session.read(derive_key(with(CKM_ECDH1_DERIVE, parameters), pair.second, {}).key, CKA_VALUE) ==
                  secret);
        }
        CK_ECDH1_DERIVE_PARAMS with_peer{CKD_NULL, 0, nullptr, point.size(), point.data()};
        REQUIRE(EVP_PKEY_CTX_set_ecdh_cofactor_mode(context.get(), 1) == 1);
        size = secret.size();
        REQUIRE(EVP_PKEY_derive(context.get(), secret.data(), &size) == 1);
        CHECK(session.read(derive_key(with(CKM_ECDH1_COFACTOR_DERIVE, with_peer), pair.second, {}).key, CKA_VALUE) ==
              secret);
        if (curve.has_cofactor) { // the point with x = 0 has order 2
            Bytes small = join({Bytes{2}, Bytes(curve.size)});
            CK_ECDH1_DERIVE_PARAMS outside{CKD_NULL, 0, nullptr, small.size(), small.data()};
            CHECK(derive_key(with(CKM_ECDH1_DERIVE, outside), pair.second, {}).code == CKR_MECHANISM_PARAM_INVALID);
        }
        point.back() ^= 1;
        CK_ECDH1_DERIVE_PARAMS off_curve{CKD_NULL, 0, nullptr, point.size(), point.data()};
        CHECK(derive_key(with(CKM_ECDH1_DERIVE, off_curve), pair.second, {}).code == CKR_MECHANISM_PARAM_INVALID);
        if (curve.nid != NID_X9_62_prime256v1)
            CHECK(encrypt(plain(CKM_CLHSM_SUCI), pair.first, {}) == "CKR_KEY_TYPE_INCONSISTENT");
    }
}

TEST_CASE_METHOD(PublicKeys, "Explicit parameters are taken only if they spell out a named curve", "[module]") {
    const Handle<EC_GROUP, EC_GROUP_free> group(EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1));
    EC_GROUP_set_asn1_flag(group.get(), OPENSSL_EC_EXPLICIT_CURVE);
    Bytes parameters(1024);
    std::uint8_t* end = parameters.data();
    parameters.resize(static_cast<std::size_t>(i2d_ECPKParameters(group.get(), &end)));
    const CK_OBJECT_HANDLE key = session.create(private_template(Scheme::profile_b).bytes(CKA_EC_PARAMS, parameters));
    CHECK(client::profile_of_key(session, key) == Scheme::profile_b);
    CHECK(decrypt(plain(CKM_CLHSM_SUCI), key, hex(host::suci_b_examples.scheme_outputs[0])) == "00012080f6");
    parameters[parameters.size() - 4] ^= 2; // the order
    CHECK(create(private_template(Scheme::profile_b).bytes(CKA_EC_PARAMS, parameters)) == CKR_CURVE_NOT_SUPPORTED);
}

TEST_CASE_METHOD(PublicKeys, "EdDSA gives RFC 8032's example, again and again, under each of its names", "[module]") {
    const Template seed =
        typed(CKO_PRIVATE_KEY, CKK_EC_EDWARDS)
            .bytes(CKA_VALUE, hex("9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60"));
    for (const char* name : {"06032b6570", "06092b06010401da470f01", "130c656477617264733235353139"}) {
        const CK_OBJECT_HANDLE key = session.create(Template(seed).bytes(CKA_EC_PARAMS, hex(name)));
        for (const CK_MECHANISM_TYPE type : {CKM_EDDSA, 0x80000C03UL})
            CHECK(sign(plain(type), key, {}) ==
                  "e5564300c360ac729086e2cc806e828a84877f1eb8e5d974d873e06522490155"
                  "5fb8821590a33bacc61e39701cf9b46bd25bf5f0595bbe24655141438e7a100b");
    }
    for (const char* name : {"06032b6570", "06032b6571"}) {
        const auto pair =
            session.generate_pair(CKM_EC_EDWARDS_KEY_PAIR_GEN, Template().bytes(CKA_EC_PARAMS, hex(name)), {});
        CHECK(openssl_accepts(pair.first, nullptr, signed_by(plain(CKM_EDDSA), pair)));
        emulator::EddsaParameters prehashed{CK_TRUE, 0, nullptr};
        const std::string signature = sign(with(CKM_EDDSA, prehashed), pair.second, message);
        CHECK((signature != "CKR_MECHANISM_PARAM_INVALID") == host::has_edwards_forms());
    }
}

TEST_CASE_METHOD(PublicKeys, "EdDSA with a prehash or a context gives RFC 8032's examples", "[eddsa-forms]") {
    if (!host::has_edwards_forms()) SKIP_TEST("this OpenSSL has only pure EdDSA");
    const auto key = [&](const char* seed) {
        return session.create(
            typed(CKO_PRIVATE_KEY, CKK_EC_EDWARDS).bytes(CKA_VALUE, hex(seed)).bytes(CKA_EC_PARAMS, hex("06032b6570")));
    };
    emulator::EddsaParameters prehashed{CK_TRUE, 0, nullptr};
    emulator::EddsaParameters in_context{CK_FALSE, 3, bytes_of("foo").data()};
    CHECK(sign(with(CKM_EDDSA, prehashed), key("833fe62409237b9d62ec77587520911e9a759cec1d19755b7da901b96dca3d42"),
               bytes_of("abc")) ==
          "98a70222f0b8121aa9d30f813d683f809e462b469c7ff87639499bb94e6dae41"
          "31f85042463c2a355a2003d062adf5aaa10b8c61e636062aaad11c2a26083406");
    CHECK(sign(with(0x80000C03, in_context), key("0305334e381af78f141cb666f6199f57bc3495335a256a95bd2a55bf546663f6"),
               hex("f726936d19c800494e3fdaff20b276a8")) ==
          "55a4cc2f70a54e04288c5f4cd1e45a7bb520b36292911876cada7323198dd87a"
          "8b36950b95130022907a7fb7c4e9b2d5f6cca685a587b4b21f4b888e4e7edb0d");
    for (const char* name : {"06032b6570", "06032b6571"}) {
        const auto pair =
            session.generate_pair(CKM_EC_EDWARDS_KEY_PAIR_GEN, Template().bytes(CKA_EC_PARAMS, hex(name)), {});
        const std::array forms{plain(CKM_EDDSA), with(CKM_EDDSA, prehashed), with(CKM_EDDSA, in_context)};
        for (const CK_MECHANISM& form : forms) {
            const Bytes signature = hex(sign(form, pair.second, message));
            for (const CK_MECHANISM& other : forms)
                CHECK(verify(other, pair.first, message, signature) ==
                      (&other == &form ? CKR_OK : CKR_SIGNATURE_INVALID));
        }
    }
}

TEST_CASE_METHOD(PublicKeys, "RSA signatures of each padding and hash agree with OpenSSL", "[module]") {
    const auto pair = rsa_pair();
    for (const auto& [pkcs1, pss, digest, hash] :
         {std::tuple(CKM_SHA1_RSA_PKCS, CKM_SHA1_RSA_PKCS_PSS, CKM_SHA_1, "SHA1"),
          {CKM_SHA512_RSA_PKCS, CKM_SHA512_RSA_PKCS_PSS, CKM_SHA512, "SHA512"},
          {CKM_SHA3_256_RSA_PKCS, CKM_SHA3_256_RSA_PKCS_PSS, CKM_SHA3_256, "SHA3-256"}}) {
        CK_RSA_PKCS_PSS_PARAMS parameters{digest, CKG_MGF1_SHA224, 11};
        CHECK(openssl_accepts(pair.first, hash, signed_by(plain(pkcs1), pair)));
        CHECK(openssl_accepts(pair.first, hash, signed_by(with(pss, parameters), pair), 11));
        CHECK(sign(with(CKM_RSA_PKCS_PSS, parameters), pair.second, message) == "CKR_DATA_LEN_RANGE");
        CHECK(sign(with(CKM_SHA384_RSA_PKCS_PSS, parameters), pair.second, message) == "CKR_MECHANISM_PARAM_INVALID");
        for (const CK_ULONG too_long : {107UL, ~0UL, ~1UL}) { // the last two mean something to OpenSSL
            parameters.sLen = too_long;
            CHECK(sign(with(pss, parameters), pair.second, message) == "CKR_MECHANISM_PARAM_INVALID");
        }
    }
    signed_by(plain(CKM_RSA_X_509), pair);
    const Bytes signature = signed_by(plain(CKM_RSA_PKCS), pair);
    CHECK(once(module->C_VerifyRecoverInit, module->C_VerifyRecover, plain(CKM_RSA_PKCS), pair.first, signature) ==
          to_hex(message));
    CHECK(sign(plain(CKM_RSA_PKCS), pair.second, Bytes(118)) == "CKR_DATA_LEN_RANGE");
    CHECK(sign(plain(CKM_RSA_X_509), pair.second, Bytes(128, 0xff)) == "CKR_DATA_INVALID");

    client::PackedColumn messages;
    for (const ByteView item : {message, ByteView()}) messages.add(item);
    const client::Results batch(session, CKF_SIGN, plain(CKM_SHA256_RSA_PKCS), pair.second, messages, 128);
    CHECK(to_hex(batch.at(1)) == sign(plain(CKM_SHA256_RSA_PKCS), pair.second, {}));
}

TEST_CASE_METHOD(PublicKeys, "RSA decrypts what OpenSSL encrypts, into a buffer of just the right size", "[module]") {
    const auto [public_key, private_key] = rsa_pair();
    const host::PkeyContext context(EVP_PKEY_CTX_new(in_openssl(public_key).get(), nullptr));
    Bytes ciphertext(128);
    std::size_t size = ciphertext.size();
    EVP_PKEY_encrypt_init(context.get());
    EVP_PKEY_CTX_set_rsa_padding(context.get(), RSA_PKCS1_OAEP_PADDING);
    EVP_PKEY_CTX_set_rsa_oaep_md_name(context.get(), "SHA256", nullptr);
    EVP_PKEY_CTX_set_rsa_mgf1_md_name(context.get(), "SHA1", nullptr);
    EVP_PKEY_CTX_set0_rsa_oaep_label(context.get(), OPENSSL_strdup("label"), 5);
    REQUIRE(EVP_PKEY_encrypt(context.get(), ciphertext.data(), &size, message.data(), message.size()) == 1);

    std::string label = "label";
    CK_RSA_PKCS_OAEP_PARAMS parameters{CKM_SHA256, CKG_MGF1_SHA1, CKZ_DATA_SPECIFIED, label.data(), label.size()};
    CK_MECHANISM oaep = with(CKM_RSA_PKCS_OAEP, parameters);
    Bytes output(message.size());
    CK_ULONG room = 1;
    REQUIRE(module->C_DecryptInit(handle, &oaep, private_key) == CKR_OK);
    CHECK(module->C_Decrypt(handle, ciphertext.data(), 128, output.data(), &room) == CKR_BUFFER_TOO_SMALL);
    REQUIRE(room == output.size());
    CHECK(module->C_Decrypt(handle, ciphertext.data(), 128, output.data(), &room) == CKR_OK);
    CHECK(same_bytes(output, message));

    for (const CK_MECHANISM& mechanism : {oaep, plain(CKM_RSA_PKCS)})
        CHECK(decrypt(mechanism, private_key, hex(encrypt(mechanism, public_key, Bytes(62, 5)))) ==
              to_hex(Bytes(62, 5)));
    CHECK(encrypt(oaep, public_key, Bytes(63)) == "CKR_DATA_LEN_RANGE");
    parameters.ulSourceDataLen = 0;
    CHECK(decrypt(oaep, private_key, ciphertext) == "CKR_ENCRYPTED_DATA_INVALID");
}

TEST_CASE_METHOD(PublicKeys, "An RSA key imports with or without its primes, and not if its numbers disagree",
                 "[module]") {
    const CK_OBJECT_HANDLE source = rsa_pair(Template().flag(CKA_SENSITIVE, false).flag(CKA_EXTRACTABLE, true)).second;
    const std::array secrets{CKA_PRIVATE_EXPONENT, CKA_PRIME_1,    CKA_PRIME_2,
                             CKA_EXPONENT_1,       CKA_EXPONENT_2, CKA_COEFFICIENT};
    Template whole = typed(CKO_PRIVATE_KEY, CKK_RSA)
                         .bytes(CKA_MODULUS, join({Bytes(1), session.read(source, CKA_MODULUS)}))
                         .bytes(CKA_PUBLIC_EXPONENT, hex("010001"));
    for (const CK_ATTRIBUTE_TYPE type : secrets) whole.bytes(type, session.read(source, type));
    const CK_OBJECT_HANDLE stored = session.create(Template(whole).flag(CKA_TOKEN, true).flag(CKA_PRIVATE, false));
    for (const CK_OBJECT_HANDLE key : {stored, session.create(Template(whole).without(CKA_COEFFICIENT))})
        CHECK(sign(plain(CKM_RSA_PKCS), key, message) == sign(plain(CKM_RSA_PKCS), source, message));
    for (const CK_ATTRIBUTE_TYPE type : secrets) {
        CHECK_HAS(thrown_by([&] { session.read(stored, type); }), "CKR_ATTRIBUTE_SENSITIVE");
        CHECK(read_file(store).find(text_of(session.read(source, type))) == std::string::npos);
    }
    for (const CK_ATTRIBUTE_TYPE type : {CKA_PUBLIC_EXPONENT, CKA_PRIVATE_EXPONENT, CKA_PRIME_2})
        CHECK(create(Template(whole).bytes(type, Bytes{3})) == CKR_ATTRIBUTE_VALUE_INVALID);
    for (const CK_ULONG bits : {511UL, 8193UL})
        CHECK_HAS(thrown_by([&] {
                      session.generate_pair(CKM_RSA_PKCS_KEY_PAIR_GEN, Template().number(CKA_MODULUS_BITS, bits), {});
                  }),
                  "CKR_KEY_SIZE_RANGE");
}

TEST_CASE_METHOD(PublicKeys, "DSA and Diffie-Hellman work in a generated group", "[module]") {
    const CK_OBJECT_HANDLE group = session.generate(CKM_DSA_PARAMETER_GEN, Template().number(CKA_PRIME_BITS, 1024));
    Template numbers;
    for (const CK_ATTRIBUTE_TYPE type : {CKA_PRIME, CKA_SUBPRIME, CKA_BASE})
        numbers.bytes(type, session.read(group, type));
    const auto pair = session.generate_pair(CKM_DSA_KEY_PAIR_GEN, numbers, {});
    CHECK(openssl_accepts(pair.first, "SHA256", pair_in_der(signed_by(plain(CKM_DSA_SHA256), pair))));

    numbers.without(CKA_SUBPRIME);
    const Template derives = Template().flag(CKA_DERIVE, true);
    const auto first = session.generate_pair(CKM_DH_PKCS_KEY_PAIR_GEN, numbers, derives);
    const auto second =
        session.generate_pair(CKM_DH_PKCS_KEY_PAIR_GEN, numbers, Template(derives).number(CKA_VALUE_BITS, 255));
    const auto agree = [&](CK_OBJECT_HANDLE own, Bytes peer) {
        return derive_key({CKM_DH_PKCS_DERIVE, peer.data(), peer.size()}, own, {});
    };
    const Bytes secret = session.read(agree(first.second, session.read(second.first, CKA_VALUE)).key, CKA_VALUE);
    CHECK(secret.size() == 128);
    CHECK(session.read(agree(second.second, session.read(first.first, CKA_VALUE)).key, CKA_VALUE) == secret);
    const auto longest =
        session.generate_pair(CKM_DH_PKCS_KEY_PAIR_GEN, numbers, Template(derives).number(CKA_VALUE_BITS, 1024));
    CHECK(session.read(agree(first.second, session.read(longest.first, CKA_VALUE)).key, CKA_VALUE) ==
          session.read(agree(longest.second, session.read(first.first, CKA_VALUE)).key, CKA_VALUE));
    Bytes minus_one = session.read(group, CKA_PRIME);
    minus_one.back()--;
    for (const Bytes& weak : {Bytes{1}, minus_one})
        CHECK(agree(first.second, weak).code == CKR_MECHANISM_PARAM_INVALID);
}

} // namespace clhsm::test
