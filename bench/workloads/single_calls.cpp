// The standard's mechanisms in single calls. OpenSSL makes the keys and checks each result after the timed run.
#include "bench/harness/scenario.h"
#include "clients/suci/home_network_keys.h"
#include "support/handles.h"
#include "support/text.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/rsa.h>

namespace clhsm::bench {
namespace {

using client::Scheme;
using client::Template;
using reference::random_bytes;

constexpr std::size_t message_size = 1024;

class GeneralWorkload final : public Workload {
public:
    GeneralWorkload(const client::TokenSession& session, Scenario scenario)
        : session_(session), scenario_(std::move(scenario)) {}

    CLHSM_BATCH batch() override { return {}; }

    void generate(std::size_t count) override {
        reference::Random random = fresh_random();
        inputs_.resize(count);
        for (Bytes& input : inputs_) input = scenario_.input(random);
        outputs_.allocate(session_, false, count, scenario_.output_size);
    }

    void poison() override { outputs_.fill(0xff); }
    bool is_right(std::size_t item) const override { return scenario_.check(inputs_[item], outputs_.at(item)); }
    bool checks_calls_later() const override { return true; }

    ItemCheck through_single_calls(CK_SESSION_HANDLE handle) override {
        return [this, handle](std::size_t item) {
            session_.module().check(scenario_.call(handle, inputs_[item], outputs_.at(item)), "make a call");
            return true;
        };
    }

private:
    const client::TokenSession& session_;
    Scenario scenario_;
    std::vector<Bytes> inputs_;
    Column outputs_;
};

std::function<Bytes(reference::Random&)> any_bytes(std::size_t size) {
    return [size](reference::Random& random) { return random_bytes(random, size); };
}

Bytes fresh_bytes(std::size_t size) {
    reference::Random random = fresh_random();
    return random_bytes(random, size);
}

// Not private: some modules decrypt a private object at every use, and are to be seen at their best.
CK_OBJECT_HANDLE import(const client::TokenSession& session, Template key, CK_ATTRIBUTE_TYPE use) {
    return session.create(key.flag(CKA_PRIVATE, false).flag(use, true));
}

Template typed(CK_OBJECT_CLASS object_class, CK_KEY_TYPE type) {
    return Template().number(CKA_CLASS, object_class).number(CKA_KEY_TYPE, type);
}

auto signing(const client::TokenSession& session, CK_MECHANISM_TYPE type, CK_OBJECT_HANDLE key) {
    return [&module = session.module(), type, key](CK_SESSION_HANDLE handle, ByteSpan input, ByteSpan output) {
        return init_and_call(module->C_SignInit, module->C_Sign, handle, {type, nullptr, 0}, key, input, output);
    };
}

auto verifying(const std::shared_ptr<EVP_PKEY>& key, const EVP_MD* hash, bool is_pss = false) {
    return [key, hash, is_pss](ByteView message, ByteView signature) {
        const Handle<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
        EVP_PKEY_CTX* settings = nullptr;
        return EVP_DigestVerifyInit(context.get(), &settings, hash, nullptr, key.get()) == 1 &&
               (!is_pss || EVP_PKEY_CTX_set_rsa_padding(settings, RSA_PKCS1_PSS_PADDING) == 1) &&
               EVP_DigestVerify(context.get(), signature.data(), signature.size(), message.data(), message.size()) == 1;
    };
}

Scenario sha256(const client::TokenSession& session) {
    const auto call = [&module = session.module()](CK_SESSION_HANDLE handle, ByteSpan input, ByteSpan output) {
        const auto start = [&](CK_SESSION_HANDLE on, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE /*key*/) {
            return module->C_DigestInit(on, mechanism);
        };
        return init_and_call(start, module->C_Digest, handle, {CKM_SHA256, nullptr, 0}, 0, input, output);
    };
    return {any_bytes(message_size), 32, call, [](ByteView input, ByteView output) {
                Bytes digest(32);
                return EVP_Digest(input.data(), input.size(), digest.data(), nullptr, EVP_sha256(), nullptr) == 1 &&
                       same_bytes(digest, output);
            }};
}

Scenario mac(const client::TokenSession& session, bool is_cmac) {
    const Bytes secret = fresh_bytes(32);
    const CK_OBJECT_HANDLE key = import(
        session, typed(CKO_SECRET_KEY, is_cmac ? CKK_AES : CKK_GENERIC_SECRET).bytes(CKA_VALUE, secret), CKA_SIGN);
    return {any_bytes(message_size), is_cmac ? 16U : 32U,
            signing(session, is_cmac ? CKM_AES_CMAC : CKM_SHA256_HMAC, key),
            [secret, is_cmac](ByteView input, ByteView output) {
                Bytes tag(output.size());
                return EVP_Q_mac(nullptr, is_cmac ? "CMAC" : "HMAC", nullptr, is_cmac ? "AES-256-CBC" : "SHA256",
                                 nullptr, secret.data(), secret.size(), input.data(), input.size(), tag.data(),
                                 tag.size(), nullptr) != nullptr &&
                       same_bytes(tag, output);
            }};
}

// A message's first bytes are its IV.
Scenario aes(const client::TokenSession& session, bool is_gcm) {
    const Bytes secret = fresh_bytes(32);
    const CK_OBJECT_HANDLE key = import(session, typed(CKO_SECRET_KEY, CKK_AES).bytes(CKA_VALUE, secret), CKA_ENCRYPT);
    const auto call = [&module = session.module(), key, is_gcm](CK_SESSION_HANDLE handle, ByteSpan input,
                                                                ByteSpan output) {
        CK_GCM_PARAMS gcm{input.data(), 12, 96, nullptr, 0, 128};
        const CK_MECHANISM mechanism =
            is_gcm ? CK_MECHANISM{CKM_AES_GCM, &gcm, sizeof gcm} : CK_MECHANISM{CKM_AES_CBC, input.data(), 16};
        return init_and_call(module->C_EncryptInit, module->C_Encrypt, handle, mechanism, key, input, output);
    };
    const auto check = [secret, is_gcm](ByteView input, ByteView output) {
        const Handle<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> context(EVP_CIPHER_CTX_new());
        Bytes expected(message_size + 16);
        int size = 0;
        return EVP_EncryptInit(context.get(), is_gcm ? EVP_aes_256_gcm() : EVP_aes_256_cbc(), secret.data(),
                               input.data()) == 1 &&
               EVP_EncryptUpdate(context.get(), expected.data(), &size, input.data(), message_size) == 1 &&
               EVP_EncryptFinal(context.get(), &expected[message_size], &size) == 1 &&
               (!is_gcm ||
                EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_AEAD_GET_TAG, 16, &expected[message_size]) == 1) &&
               same_bytes(ByteView(expected).first(output.size()), output);
    };
    return {any_bytes(message_size), message_size + (is_gcm ? 16 : 0), call, check};
}

Scenario eddsa_sign(const client::TokenSession& session) {
    const Bytes seed = fresh_bytes(32);
    const std::shared_ptr<EVP_PKEY> pair(
        EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, seed.data(), seed.size()), EVP_PKEY_free);
    const Template key =
        typed(CKO_PRIVATE_KEY, CKK_EC_EDWARDS).bytes(CKA_EC_PARAMS, hex("06032b6570")).bytes(CKA_VALUE, seed);
    return {any_bytes(64), 64, signing(session, CKM_EDDSA, import(session, key, CKA_SIGN)), verifying(pair, nullptr)};
}

// Derives a session key, reads it and destroys it, as a core does on a module that has no ECIES.
Scenario ecdh(const client::TokenSession& session) {
    const Bytes scalar = fresh_bytes(31);
    const CK_OBJECT_HANDLE key =
        import(session, client::key_template(CKO_PRIVATE_KEY, Scheme::profile_b).bytes(CKA_VALUE, scalar), CKA_DERIVE);
    const Template wanted = typed(CKO_SECRET_KEY, CKK_GENERIC_SECRET)
                                .number(CKA_VALUE_LEN, 32)
                                .flag(CKA_PRIVATE, false)
                                .flag(CKA_SENSITIVE, false)
                                .flag(CKA_EXTRACTABLE, true);
    const auto call = [&module = session.module(), key, wanted](CK_SESSION_HANDLE handle, ByteSpan peer,
                                                                ByteSpan output) {
        CK_ECDH1_DERIVE_PARAMS parameters{CKD_NULL, 0, nullptr, peer.size(), peer.data()};
        CK_MECHANISM mechanism{CKM_ECDH1_DERIVE, &parameters, sizeof parameters};
        std::vector<CK_ATTRIBUTE> list = wanted.attributes();
        CK_OBJECT_HANDLE derived = CK_INVALID_HANDLE;
        const CK_RV code = module->C_DeriveKey(handle, &mechanism, key, list.data(), list.size(), &derived);
        return code != CKR_OK ? code : read_and_destroy(module, handle, derived, output);
    };
    return {
        [](reference::Random& random) { return reference::public_key(Scheme::profile_b, random_bytes(random, 32)); },
        32, call,
        [scalar](ByteView peer, ByteView secret) {
            return reference::Suci(Scheme::profile_b, scalar).agree(peer) == to_bytes(secret);
        }};
}

} // namespace

Scenario rsa_signing(const client::TokenSession& session, bool is_pss) {
    const std::shared_ptr<EVP_PKEY> pair(EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", std::size_t{2048}), EVP_PKEY_free);
    Template key = typed(CKO_PRIVATE_KEY, CKK_RSA);
    CK_ATTRIBUTE_TYPE type = CKA_PUBLIC_EXPONENT; // the standard numbers the rest in this order
    for (const char* name :
         {"n", "e", "d", "rsa-factor1", "rsa-factor2", "rsa-exponent1", "rsa-exponent2", "rsa-coefficient1"}) {
        BIGNUM* number = nullptr;
        if (EVP_PKEY_get_bn_param(pair.get(), name, &number) != 1) throw std::runtime_error("OpenSSL made no RSA key");
        Bytes bytes(static_cast<std::size_t>(BN_num_bytes(number)));
        BN_bn2bin(number, bytes.data());
        BN_clear_free(number);
        key.bytes(name == std::string_view("n") ? CKA_MODULUS : type++, bytes);
    }
    const auto call = [&module = session.module(), is_pss, signer = import(session, key, CKA_SIGN)](
                          CK_SESSION_HANDLE handle, ByteSpan input, ByteSpan output) {
        CK_RSA_PKCS_PSS_PARAMS pss{CKM_SHA256, CKG_MGF1_SHA256, 32};
        const CK_MECHANISM mechanism = is_pss ? CK_MECHANISM{CKM_SHA256_RSA_PKCS_PSS, &pss, sizeof pss}
                                              : CK_MECHANISM{CKM_SHA256_RSA_PKCS, nullptr, 0};
        return init_and_call(module->C_SignInit, module->C_Sign, handle, mechanism, signer, input, output);
    };
    return {any_bytes(message_size), 256, call, verifying(pair, EVP_sha256(), is_pss)};
}

Scenario ecdsa_sign(const client::TokenSession& session) {
    const Bytes scalar = fresh_bytes(31);
    const Template key = client::key_template(CKO_PRIVATE_KEY, Scheme::profile_b).bytes(CKA_VALUE, scalar);
    return {any_bytes(32), 64, signing(session, CKM_ECDSA, import(session, key, CKA_SIGN)),
            [point = reference::public_key(Scheme::profile_b, scalar)](ByteView digest, ByteView signature) {
                return reference::Ecdsa().verify(point, digest, signature);
            }};
}

std::vector<WorkloadKind> general_workloads() {
    std::vector<WorkloadKind> kinds;
    const auto add = [&](const char* name, auto scenario, auto... choices) {
        kinds.push_back({name, [=](const client::TokenSession& session, const WorkloadOptions& /*options*/) {
                             return std::make_unique<GeneralWorkload>(session, scenario(session, choices...));
                         }});
    };
    add("sha256", sha256);
    add("hmac-sha256", mac, false);
    add("aes-cmac", mac, true);
    add("aes-cbc", aes, false);
    add("aes-gcm", aes, true);
    add("rsa-sign", rsa_signing, false);
    add("eddsa-sign", eddsa_sign);
    add("ecdh", ecdh);
    add("tls-rsa", handshake, Handshake::rsa);
    add("tls-ecdsa", handshake, Handshake::ecdsa);
    add("tls-pq", handshake, Handshake::post_quantum);
    return kinds;
}

} // namespace clhsm::bench
