#include "support/handles.h"
#include "support/points.h"
#include "tests/support/token.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <future>

namespace clhsm::test {
namespace {

// The first example of TS 33.501 annex C.4 for each profile.
Bytes example(Scheme profile) { return hex(examples_of(profile).scheme_outputs[0]); }
Bytes ephemeral_key(Scheme profile) {
    return to_bytes(ByteView(example(profile)).first(profile == Scheme::profile_a ? 32 : 33));
}
std::string shared_secret(Scheme profile) {
    return profile == Scheme::profile_a ? "028ddf890ec83cdf163947ce45f6ec1a0e3070ea5fe57e2b1f05139f3e82422a"
                                        : "6c7e6518980025b982fbb2ff746e3c2e85a196d252099a7ad23ea7b4c0959cae";
}

// By number, as a program with Luna's header has them.
CK_ECIES_PARAMS suci_parameters(ByteView ephemeral) {
    return {1, 6, ephemeral.size(), input_pointer(ephemeral), 6, 128, 5, 256, 64, 0, nullptr};
}

Bytes hash(const EVP_MD* algorithm, ByteView data) {
    Bytes digest(static_cast<std::size_t>(EVP_MD_get_size(algorithm)));
    REQUIRE(EVP_Digest(data.data(), data.size(), digest.data(), nullptr, algorithm, nullptr) == 1);
    return digest;
}

struct Deriving : LoggedIn {
    std::string derive(Scheme profile, CK_ULONG kdf, ByteView info, ByteView peer, const Template& wanted = {}) const {
        const CK_OBJECT_HANDLE base = session.create(private_template(profile).flag(CKA_DERIVE, true));
        CK_ECDH1_DERIVE_PARAMS parameters{kdf, info.size(), input_pointer(info), peer.size(), input_pointer(peer)};
        CK_MECHANISM mechanism = with(CKM_ECDH1_DERIVE, parameters);
        std::vector<CK_ATTRIBUTE> list = wanted.attributes();
        CK_OBJECT_HANDLE key = 0;
        const CK_RV code = module->C_DeriveKey(handle, &mechanism, base, list.data(), list.size(), &key);
        return code == CKR_OK ? to_hex(session.read(key, CKA_VALUE)) : client::name_of_code(code);
    }
};

} // namespace

TEST_CASE("CKM_ECIES decrypts the 3GPP examples on every kind of back end", "[module]") {
    static_assert(sizeof(CK_ECIES_PARAMS) == 88 && sizeof(CK_ECIES_PARAMS_EXT) == 104);
    const std::string only(environment("CLHSM_TEST_BACKEND"));
    for (const std::string& device :
         only.empty() ? std::vector<std::string>{"auto", "openssl", "native", "cpu"} : std::vector{only}) {
        const Setting setting("CLHSM_DEVICE", device);
        const LoggedIn token;
        for (const Scheme profile : both_profiles) {
            const CK_OBJECT_HANDLE key = token.session.create(private_template(profile));
            for (std::size_t i = 0; i < 2; i++) {
                const Bytes item = hex(examples_of(profile).scheme_outputs.at(i));
                CK_ECIES_PARAMS_EXT extended{suci_parameters(ByteView(item).first(ephemeral_key(profile).size())),
                                             nullptr, 0};
                CHECK(token.decrypt(with(0x80000A00, extended.eciesParams), key, item) ==
                      host::suci_example_plaintexts.at(i));
                CHECK(token.decrypt(with(0x80000A00, extended), key, item) == host::suci_example_plaintexts.at(i));
            }
        }
    }
}

TEST_CASE_METHOD(LoggedIn, "A bad ciphertext gets the standard's code, and no plaintext", "[module]") {
    for (const Scheme profile : both_profiles) {
        const CK_OBJECT_HANDLE key = session.create(private_template(profile));
        const Bytes ephemeral = ephemeral_key(profile);
        CK_ECIES_PARAMS parameters = suci_parameters(ephemeral);
        CK_MECHANISM mechanism = with(CKM_ECIES, parameters);
        Bytes item = example(profile);
        CHECK(decrypt(mechanism, key, ByteView(item).first(39)) == "CKR_ENCRYPTED_DATA_LEN_RANGE");
        CHECK(decrypt(mechanism, key, Bytes(45)) == "CKR_ENCRYPTED_DATA_INVALID");
        CHECK(decrypt(plain(CKM_CLHSM_SUCI), key, Bytes(45)) == "CKR_ECC_POINT_INVALID");
        // The shared data is the caller's to choose, so the wrong one must not be overlooked.
        parameters.ulSharedDataLen1--;
        CHECK(decrypt(mechanism, key, item) == "CKR_ENCRYPTED_DATA_INVALID");
        parameters.ulSharedDataLen1++;

        item.back() ^= 1;
        Bytes output(5, 0xee);
        CK_ULONG size = output.size();
        REQUIRE(module->C_DecryptInit(handle, &mechanism, key) == CKR_OK);
        CHECK(module->C_Decrypt(handle, item.data(), item.size(), output.data(), &size) == CKR_ENCRYPTED_DATA_INVALID);
        CHECK((output == Bytes(5, 0xee) && size == 0));
    }
}

TEST_CASE_METHOD(LoggedIn, "CKM_ECIES honours its other hashes, sizes, shared data and counter", "[module]") {
    const Scheme profile = Scheme::profile_b;
    const Bytes first = hex("0102");
    const Bytes second = hex("030405");
    CK_AES_CTR_PARAMS counter{128, {}};
    std::fill_n(&counter.cb[8], 8, 0xff);
    CK_ECIES_PARAMS_EXT parameters{{CKDHP_ECDH1, CKD_SHA512_KDF, 2, input_pointer(first), CKES_AES_CTR, 256,
                                    CKMS_HMAC_SHA384, 192, 160, 3, input_pointer(second)},
                                   &counter,
                                   sizeof counter};

    const Bytes keys = hash(EVP_sha512(), join({hex(shared_secret(profile)), hex("00000001"), first}));
    const Bytes plaintext(5000, 0x5a);
    Bytes ciphertext(plaintext.size());
    const Handle<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> aes(EVP_CIPHER_CTX_new());
    int written = 0;
    REQUIRE(EVP_EncryptInit_ex2(aes.get(), EVP_aes_256_ctr(), keys.data(), &counter.cb[0], nullptr) == 1);
    REQUIRE(EVP_EncryptUpdate(aes.get(), ciphertext.data(), &written, plaintext.data(), 5000) == 1);
    Bytes mac(48);
    const Bytes covered = join({ciphertext, second});
    HMAC(EVP_sha384(), &keys[32], 24, covered.data(), covered.size(), mac.data(), nullptr);

    const CK_OBJECT_HANDLE key = session.create(private_template(profile));
    CHECK(decrypt(with(CKM_ECIES, parameters), key,
                  join({ephemeral_key(profile), ciphertext, ByteView(mac).first(20)})) == to_hex(plaintext));
}

TEST_CASE_METHOD(LoggedIn, "What is encrypted decrypts, here and in OpenSSL", "[module]") {
    const Bytes plaintext(80, 0x33);
    for (const Scheme profile : both_profiles) {
        const CK_OBJECT_HANDLE public_key = session.create(public_template(profile));
        const CK_OBJECT_HANDLE private_key = session.create(private_template(profile));
        // As Thales's own benchmark does it: no shared data and a 256-bit MAC.
        CK_ECIES_PARAMS parameters{1, 6, 0, nullptr, 6, 128, 5, 256, 256, 0, nullptr};
        const Bytes item = hex(encrypt(with(CKM_ECIES, parameters), public_key, plaintext));
        CHECK(item.size() == (profile == Scheme::profile_a ? 32 : 65) + 80 + 32);
        CHECK(decrypt(with(CKM_ECIES, parameters), private_key, item) == to_hex(plaintext));

        const std::string suci = encrypt(plain(CKM_CLHSM_SUCI), public_key, plaintext);
        CHECK(suci.size() / 2 == ephemeral_key(profile).size() + 80 + 8);
        CHECK(reference::Suci(profile, test_key(profile)).deconceal(hex(suci)) == plaintext);
        CHECK(encrypt(plain(CKM_CLHSM_SUCI), public_key, plaintext) != suci);
        CHECK(encrypt(plain(CKM_CLHSM_SUCI), public_key, Bytes(4097)) == "CKR_DATA_LEN_RANGE");
    }
}

TEST_CASE_METHOD(LoggedIn, "Bad ECIES parameters are refused at the Init", "[module]") {
    const CK_OBJECT_HANDLE key = session.create(private_template(Scheme::profile_a));
    using P = CK_ECIES_PARAMS;
    const std::vector<std::pair<CK_ULONG P::*, CK_ULONG>> faults{
        {&P::dhPrimitive, 2},        {&P::kdf, 3},
        {&P::ulSharedDataLen1, 5},   {&P::encScheme, 10},
        {&P::ulEncKeyLenInBits, 64}, {&P::ulEncKeyLenInBits, 160},
        {&P::macScheme, 6},          {&P::ulMacKeyLenInBits, 0},
        {&P::ulMacLenInBits, 0},     {&P::ulMacLenInBits, 65},
        {&P::ulMacLenInBits, 264},   {&P::ulSharedDataLen2, ~0UL}};
    for (const auto& [member, value] : faults) {
        P parameters = suci_parameters({});
        parameters.*member = value;
        CHECK(decrypt(with(CKM_ECIES, parameters), key, Bytes(45)) == "CKR_MECHANISM_PARAM_INVALID");
    }
    P parameters = suci_parameters({});
    for (const CK_MECHANISM mechanism : {plain(CKM_ECIES), CK_MECHANISM{CKM_ECIES, &parameters, 80},
                                         CK_MECHANISM{CKM_ECIES, nullptr, 88}, with(CKM_CLHSM_SUCI, parameters)})
        CHECK(decrypt(mechanism, key, Bytes(45)) == "CKR_MECHANISM_PARAM_INVALID");
}

TEST_CASE_METHOD(LoggedIn, "A key is used only as its class, curve and attributes allow", "[module]") {
    const CK_MECHANISM suci = plain(CKM_CLHSM_SUCI);
    const Bytes item = example(Scheme::profile_b);
    const auto key = [&](const Template& object) { return session.create(object); };
    const Template usual = private_template(Scheme::profile_b);
    CHECK(decrypt(suci, 9999, item) == "CKR_KEY_HANDLE_INVALID");
    CHECK(decrypt(suci, key(public_template(Scheme::profile_b)), item) ==
          client::name_of_code(CKR_KEY_TYPE_INCONSISTENT));
    CHECK(sign(plain(CKM_ECDSA), key(private_template(Scheme::profile_a)), Bytes(32)) ==
          client::name_of_code(CKR_KEY_TYPE_INCONSISTENT));
    CHECK(decrypt(suci, key(Template(usual).flag(CKA_DECRYPT, false)), item) == "CKR_KEY_FUNCTION_NOT_PERMITTED");
    CHECK(decrypt(plain(CKM_ECDSA), key(usual), item) == "CKR_MECHANISM_INVALID");
    CHECK(decrypt(suci, key(Template(usual).number(CKA_ALLOWED_MECHANISMS, CKM_ECDSA)), item) ==
          "CKR_MECHANISM_INVALID");
    CHECK(decrypt(suci, key(Template(usual).number(CKA_ALLOWED_MECHANISMS, CKM_CLHSM_SUCI)), item) == "00012080f6");
}

TEST_CASE_METHOD(LoggedIn, "An operation outlasts a question about its length, and nothing else", "[module]") {
    const CK_OBJECT_HANDLE key = session.create(private_template(Scheme::profile_a));
    CK_MECHANISM mechanism = plain(CKM_CLHSM_SUCI);
    Bytes item = example(Scheme::profile_a);
    CK_ULONG size = 0;
    const auto call = [&](CK_BYTE* output) {
        return module->C_Decrypt(handle, item.data(), item.size(), output, &size);
    };
    REQUIRE(module->C_DecryptInit(handle, &mechanism, key) == CKR_OK);
    CHECK(module->C_DecryptInit(handle, &mechanism, key) == CKR_OPERATION_ACTIVE);
    CHECK((call(nullptr) == CKR_OK && size == 5));
    size = 4;
    CHECK((call(item.data()) == CKR_BUFFER_TOO_SMALL && size == 5));
    CHECK(call(item.data()) == CKR_OK); // in place
    CHECK(to_hex(ByteView(item).first(size)) == "00012080f6");
    CHECK(call(nullptr) == CKR_OPERATION_NOT_INITIALIZED);

    REQUIRE(module->C_DecryptInit(handle, &mechanism, key) == CKR_OK);
    CHECK(module->C_Decrypt(handle, nullptr, 45, nullptr, &size) == CKR_ARGUMENTS_BAD);
    CHECK(call(nullptr) == CKR_OPERATION_NOT_INITIALIZED);
    REQUIRE(module->C_DecryptInit(handle, &mechanism, key) == CKR_OK);
    CHECK(module->C_DecryptInit(handle, nullptr, 0) == CKR_OK);
    CHECK(call(nullptr) == CKR_OPERATION_NOT_INITIALIZED);
}

TEST_CASE_METHOD(LoggedIn, "Decrypting in parts releases nothing before the end", "[module]") {
    CK_MECHANISM mechanism = plain(CKM_CLHSM_SUCI);
    Bytes output(5);
    CK_ULONG size = 5;
    REQUIRE(module->C_DecryptInit(handle, &mechanism, session.create(private_template(Scheme::profile_b))) == CKR_OK);
    for (CK_BYTE byte : example(Scheme::profile_b))
        CHECK((module->C_DecryptUpdate(handle, &byte, 1, output.data(), &size) == CKR_OK && size == 0));
    size = 5;
    CHECK(module->C_DecryptFinal(handle, output.data(), &size) == CKR_OK);
    CHECK(to_hex(output) == "00012080f6");
}

TEST_CASE_METHOD(Deriving, "ECDH gives the published secrets, from a bare or a DER point, with no length given",
                 "[module]") {
    for (const Scheme profile : both_profiles) {
        const Bytes peer = ephemeral_key(profile);
        const std::string secret = shared_secret(profile);
        CHECK(derive(profile, CKD_NULL, {}, peer) == secret);
        CHECK(derive(profile, CKD_NULL, {}, join({Bytes{4, static_cast<std::uint8_t>(peer.size())}, peer})) == secret);
        CHECK(derive(profile, CKD_NULL, {}, peer, Template().number(CKA_KEY_TYPE, CKK_AES).number(CKA_VALUE_LEN, 16)) ==
              secret.substr(32));
        CHECK(derive(profile, CKD_SHA256_KDF, peer, peer) ==
              to_hex(hash(EVP_sha256(), join({hex(secret), hex("00000001"), peer}))));
        CHECK(derive(profile, CKD_SHA1_KDF, {}, peer, Template().number(CKA_VALUE_LEN, 20)) ==
              to_hex(hash(EVP_sha1(), hex(secret + "00000001"))));

        CHECK(derive(profile, CKD_NULL, {}, peer, Template().number(CKA_VALUE_LEN, 33)) == "CKR_TEMPLATE_INCONSISTENT");
        CHECK(derive(profile, CKD_SHA256_KDF, {}, peer, Template().number(CKA_VALUE_LEN, ~0UL)) ==
              "CKR_ATTRIBUTE_VALUE_INVALID");
        CHECK(derive(profile, CKD_NULL, peer, peer) == "CKR_MECHANISM_PARAM_INVALID");
        for (const Bytes& bad : {Bytes(), Bytes(32), join({Bytes{4}, Bytes(64, 1)})})
            CHECK(derive(profile, CKD_NULL, {}, bad) == "CKR_MECHANISM_PARAM_INVALID");
    }
}

TEST_CASE_METHOD(LoggedIn, "ECDSA signs and verifies as OpenSSL does, whole or in parts", "[module]") {
    const CK_OBJECT_HANDLE private_key = session.create(private_template(Scheme::profile_b));
    const CK_OBJECT_HANDLE public_key = session.create(public_template(Scheme::profile_b));
    const Bytes point = read_point(session, public_key);
    const auto verify = [&](CK_MECHANISM mechanism, ByteView data, ByteView signature) {
        REQUIRE(module->C_VerifyInit(handle, &mechanism, public_key) == CKR_OK);
        return module->C_Verify(handle, input_pointer(data), data.size(), input_pointer(signature), signature.size());
    };
    reference::Ecdsa openssl;
    for (const std::size_t size : {20UL, 32UL, 64UL}) {
        const Bytes digest(size, 0x9c);
        CHECK(openssl.verify(point, digest, hex(sign(plain(CKM_ECDSA), private_key, digest))));
        CHECK(verify(plain(CKM_ECDSA), digest, openssl.sign(test_key(Scheme::profile_b), Bytes{7}, digest)) == CKR_OK);
    }

    Bytes message(100000, 1);
    const Bytes digest = hash(EVP_sha256(), message);
    for (const std::size_t leading : {0UL, 32UL}) { // r, then s, starts with a zero byte
        Bytes signature(64, 1);
        for (std::uint32_t k = 1; signature[leading] != 0; k++)
            signature = openssl.sign(test_key(Scheme::profile_b), bytes_of_value(k), digest);
        CHECK(verify(plain(CKM_ECDSA_SHA256), message, signature) == CKR_OK);
        CHECK(verify(plain(CKM_ECDSA_SHA256), digest, signature) == CKR_SIGNATURE_INVALID);
        CHECK(verify(plain(CKM_ECDSA_SHA256), message, ByteView(signature).last(63)) == CKR_SIGNATURE_LEN_RANGE);
    }

    CK_MECHANISM mechanism = plain(CKM_ECDSA_SHA256);
    Bytes signature(64);
    CK_ULONG size = 0;
    REQUIRE(module->C_SignInit(handle, &mechanism, private_key) == CKR_OK);
    REQUIRE(module->C_VerifyInit(handle, &mechanism, public_key) == CKR_OK);
    for (int half = 0; half < 2; half++) {
        CHECK(module->C_SignUpdate(handle, message.data(), 50000) == CKR_OK);
        CHECK(module->C_VerifyUpdate(handle, message.data(), 50000) == CKR_OK);
    }
    CHECK((module->C_SignFinal(handle, nullptr, &size) == CKR_OK && size == 64));
    CHECK(module->C_SignFinal(handle, signature.data(), &size) == CKR_OK);
    CHECK(module->C_VerifyFinal(handle, signature.data(), 64) == CKR_OK);
    CHECK(openssl.verify(point, digest, signature));
}

TEST_CASE_METHOD(LoggedIn, "Threads with sessions of their own share a key", "[module]") {
    const CK_OBJECT_HANDLE key = session.create(private_template(Scheme::profile_b));
    const auto work = [&] {
        const client::TokenSession own(module, 0);
        CK_MECHANISM mechanism = plain(CKM_CLHSM_SUCI);
        int right = 0;
        for (std::size_t round = 0; round < 50; round++) {
            Bytes item = hex(host::suci_b_examples.scheme_outputs.at(round % 2));
            CK_ULONG size = item.size();
            own.create(public_template(Scheme::profile_a));
            if (module->C_DecryptInit(own.handle(), &mechanism, key) == CKR_OK &&
                module->C_Decrypt(own.handle(), item.data(), item.size(), item.data(), &size) == CKR_OK &&
                to_hex(ByteView(item).first(size)) == host::suci_example_plaintexts.at(round % 2))
                right++;
        }
        return right;
    };
    std::vector<std::future<int>> threads(8);
    for (auto& thread : threads) thread = std::async(std::launch::async, work);
    for (auto& thread : threads) CHECK(thread.get() == 50);
}

} // namespace clhsm::test
