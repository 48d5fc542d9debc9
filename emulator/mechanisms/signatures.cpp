// ECDSA, EdDSA and DSA.
#include "host/operations/signatures.h"

#include "emulator/mechanisms/mechanism.h"
#include "emulator/mechanisms/parameters.h"
#include "emulator/objects/keys.h"
#include "host/operations/ecdsa.h"

namespace clhsm::emulator {
namespace {

using host::SignatureKind;

Task under_one_key(const Request& request, SignatureKind kind, std::size_t half_size) {
    Task task{.prehash = request.mechanism.hash};
    if (request.use == Use::sign) {
        task.operation = std::make_unique<host::Sign>(kind, request.key->key(), 2 * half_size);
    } else {
        task.operation = std::make_unique<host::Verify>(kind, request.key->key(), 2 * half_size);
        task.inputs = data_and_signature();
    }
    return task;
}

Task prepare_ecdsa(const Request& request) {
    require_no_parameters(request.given);
    const auto key = request.key ? request.key->ec_key() : nullptr;
    if (key && (request.use == Use::sign || key->curve() != host::Curve::p256))
        return under_one_key(request, SignatureKind::pair, host::facts_of(key->curve()).size);

    // The kernels take a key with each item.
    Task task{std::make_unique<host::EcdsaVerify>(host::SignedData::digest, key), data_and_signature(),
              request.mechanism.hash};
    if (task.prehash == host::Hash::sha256)
        task.on_message = std::make_unique<host::EcdsaVerify>(host::SignedData::sha256_message, key);
    task.inputs.insert(task.inputs.begin(), {CLHSM_COLUMN_PUBLIC_KEY});
    if (key) task.inputs.front() = {CLHSM_COLUMN_PUBLIC_KEY, to_secret(key->public_value()), 0, true};
    return task;
}

// CK_EDDSA_PARAMS, which not every header has.
struct EddsaParameters {
    CK_BBOOL is_prehashed;
    CK_ULONG context_size;
    const CK_BYTE* context;
};

// With Ed25519, parameters ask for Ed25519ctx, which RFC 8032 advises against with no context. Clients that pass
// them all the same mean the pure scheme.
Task prepare_eddsa(const Request& request) {
    if (request.given.ulParameterLen != 0) {
        const auto parameters = read_structure<EddsaParameters>(request.given);
        require_parameter(parameters.is_prehashed == CK_FALSE && parameters.context_size == 0,
                          "EdDSA is pure here, with no prehash and no context");
    }
    return under_one_key(request, SignatureKind::edwards, host::facts_of(request.key->ec_key()->curve()).size);
}

Task prepare_dsa(const Request& request) {
    require_no_parameters(request.given);
    return under_one_key(request, SignatureKind::pair,
                         host::bit_length(request.key->attributes().bytes(CKA_SUBPRIME)) / 8);
}

} // namespace

constexpr Family families::ecdsa{signs | on_weierstrass_curves, only(CKK_EC), 160, 521, prepare_ecdsa};
constexpr Family families::eddsa{signs | on_named_curves | CKF_EC_CURVENAME, only(CKK_EC_EDWARDS), 255, 448,
                                 prepare_eddsa};
constexpr Family families::dsa{signs, only(CKK_DSA), min_modulus_bits, max_modulus_bits, prepare_dsa};

} // namespace clhsm::emulator
