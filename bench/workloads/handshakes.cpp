// All that a TLS 1.3 server asks of a module for one handshake. An item is the client's share, and after it what only
// the check may use: the client's own key. Its output is the server's share, the secret and the signature.
#include "bench/harness/scenario.h"
#include "clients/suci/home_network_keys.h"
#include "host/core/example_batch.h"
#include "host/lattice/operation.h"

namespace clhsm::bench {
namespace {

using client::Scheme;
using client::Template;

// A scenario whose output is the server's share and then 32 bytes of secret.
Scenario x25519_exchange(const client::Module& module) {
    const auto call = [&module, half = client::key_template(CKO_PUBLIC_KEY, Scheme::profile_a),
                       derives = Template().flag(CKA_DERIVE, true),
                       readable = Template()
                                      .number(CKA_CLASS, CKO_SECRET_KEY)
                                      .number(CKA_KEY_TYPE, CKK_GENERIC_SECRET)
                                      .flag(CKA_SENSITIVE, false)
                                      .flag(CKA_EXTRACTABLE, true)](CK_SESSION_HANDLE handle, ByteSpan input,
                                                                    ByteSpan output) {
        std::array lists{half.attributes(), derives.attributes(), readable.attributes()};
        std::array<CK_OBJECT_HANDLE, 3> made{};
        CK_MECHANISM mechanism{CKM_EC_MONTGOMERY_KEY_PAIR_GEN, nullptr, 0};
        module.check(module->C_GenerateKeyPair(handle, &mechanism, lists[0].data(), lists[0].size(), lists[1].data(),
                                               lists[1].size(), made.data(), &made[1]),
                     "generate a share");
        std::array<std::uint8_t, 34> point{};
        module.check(read_and_destroy(module, handle, made[0], point, CKA_EC_POINT), "read the share");
        std::copy_n(point.begin() + 2, 32, output.begin());
        CK_ECDH1_DERIVE_PARAMS parameters{CKD_NULL, 0, nullptr, 32, input.data()};
        mechanism = {CKM_ECDH1_DERIVE, &parameters, sizeof parameters};
        module.check(module->C_DeriveKey(handle, &mechanism, made[1], lists[2].data(), lists[2].size(), &made[2]),
                     "agree on a secret");
        module.check(module->C_DestroyObject(handle, made[1]), "destroy the share's key");
        return read_and_destroy(module, handle, made[2], output.last(32));
    };
    const auto client_hello = [](reference::Random& random) {
        const Bytes key = reference::random_bytes(random, 32);
        return join({reference::public_key(Scheme::profile_a, key), key});
    };
    return {client_hello, 64, call, [](ByteView input, ByteView output) {
                return reference::Suci(Scheme::profile_a, input.last(32)).agree(output.first(32)) ==
                       to_bytes(output.last(32));
            }};
}

Scenario kem_exchange(const client::Module& module) {
    static const host::ParameterSet& set = host::parameter_sets[CLHSM_MLKEM_1024];
    const auto call = [&module](CK_SESSION_HANDLE handle, ByteSpan input, ByteSpan output) {
        const Template share =
            client::key_template(CKO_PUBLIC_KEY, Scheme::mlkem1024).bytes(CKA_VALUE, input.first(set.public_size));
        std::vector<CK_ATTRIBUTE> list = share.attributes();
        CK_OBJECT_HANDLE key = CK_INVALID_HANDLE;
        CK_OBJECT_HANDLE secret = CK_INVALID_HANDLE;
        CK_MECHANISM mechanism{CKM_ML_KEM, nullptr, 0};
        CK_ULONG size = set.result_size;
        module.check(module->C_CreateObject(handle, list.data(), list.size(), &key), "import the client's share");
        module.check(
            module.version_3_2().C_EncapsulateKey(handle, &mechanism, key, nullptr, 0, output.data(), &size, &secret),
            "encapsulate");
        module.check(module->C_DestroyObject(handle, key), "destroy the client's share");
        return read_and_destroy(module, handle, secret, output.last(32));
    };
    const auto client_hello = [](reference::Random& /*random*/) {
        const auto key = host::PostQuantumKey::generate(set);
        return join({key->public_value(), key->seed()});
    };
    return {client_hello, set.result_size + 32, call, [](ByteView input, ByteView output) {
                const host::LatticeOperation client(host::LatticeJob::decapsulate,
                                                    host::PostQuantumKey::from_private(set, input.last(64), {}));
                return same_bytes(answered(client, {to_bytes(output.first(set.result_size))}).output, output.last(32));
            }};
}

Scenario mldsa_signing(const client::TokenSession& session) {
    const auto pair = host::PostQuantumKey::generate(host::parameter_sets[CLHSM_MLDSA_87]);
    const CK_OBJECT_HANDLE key = session.create(Template()
                                                    .number(CKA_CLASS, CKO_PRIVATE_KEY)
                                                    .number(CKA_KEY_TYPE, CKK_ML_DSA)
                                                    .number(CKA_PARAMETER_SET, CKP_ML_DSA_87)
                                                    .bytes(CKA_SEED, pair->seed()));
    const auto call = [&module = session.module(), key](CK_SESSION_HANDLE handle, ByteSpan message,
                                                        ByteSpan signature) {
        return init_and_call(module->C_SignInit, module->C_Sign, handle, {CKM_ML_DSA, nullptr, 0}, key, message,
                             signature);
    };
    return {{}, pair->set().result_size, call, [pair](ByteView message, ByteView signature) {
                return answered(host::LatticeOperation(host::LatticeJob::verify, pair),
                                {to_bytes(signature), Bytes(2), to_bytes(message)})
                           .status == host::Status::ok;
            }};
}

} // namespace

Scenario handshake(const client::TokenSession& session, Handshake kind) {
    const bool is_new = kind == Handshake::post_quantum;
    const Scenario exchange = (is_new ? kem_exchange : x25519_exchange)(session.module());
    const Scenario signing = is_new                   ? mldsa_signing(session)
                             : kind == Handshake::rsa ? rsa_signing(session, true)
                                                      : ecdsa_sign(session);
    // The server's share stands for the transcript's hash.
    const auto call = [=](CK_SESSION_HANDLE handle, ByteSpan input, ByteSpan output) {
        const CK_RV code = exchange.call(handle, input, output.first(exchange.output_size));
        return code != CKR_OK ? code : signing.call(handle, output.first(32), output.last(signing.output_size));
    };
    return {exchange.input, exchange.output_size + signing.output_size, call, [=](ByteView input, ByteView output) {
                return exchange.check(input, output.first(exchange.output_size)) &&
                       signing.check(output.first(32), output.last(signing.output_size));
            }};
}

} // namespace clhsm::bench
