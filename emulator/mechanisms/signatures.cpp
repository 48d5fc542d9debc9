// ECDSA with its implicit certificates, EdDSA and DSA.
#include "host/operations/signatures.h"

#include "emulator/mechanisms/mechanism.h"
#include "emulator/mechanisms/parameters.h"
#include "emulator/objects/keys.h"
#include "host/operations/any_curve.h"
#include "host/operations/ecdsa.h"
#include "host/operations/ecdsa_signing.h"
#include "host/operations/ecqv.h"

namespace clhsm::emulator {
namespace {

using host::SignatureKind;

Task under_one_key(const MechanismRequest& request, SignatureKind kind, std::size_t half_size,
                   const std::optional<host::EdwardsForm>& form = {}) {
    Task task{.prehash = request.mechanism.hash};
    if (request.use == Use::sign) {
        task.operation = std::make_unique<host::Sign>(kind, request.key->key(), 2 * half_size, form);
    } else {
        task.operation = std::make_unique<host::Verify>(kind, request.key->key(), 2 * half_size, form);
        task.inputs = data_and_signature();
    }
    return task;
}

// The kernels take a key with each item.
Task p256_verifying(const Mechanism& mechanism, const std::shared_ptr<const host::EcKey>& usual_key) {
    Task task{std::make_unique<host::EcdsaVerify>(host::SignedData::digest, usual_key), data_and_signature(),
              mechanism.hash};
    if (task.prehash == host::Hash::sha256)
        task.on_message = std::make_unique<host::EcdsaVerify>(host::SignedData::sha256_message, usual_key);
    task.inputs.insert(task.inputs.begin(), {CLHSM_COLUMN_PUBLIC_KEY});
    return task;
}

// A single call is sooner done in OpenSSL, since the kernels compute each signature twice.
Task p256_signing_in_batches(const Mechanism& mechanism, const std::shared_ptr<const host::EcKey>& key) {
    Task task{
        std::make_unique<host::EcdsaSign>(host::SignedData::digest, key), {{}, TaskInput::drawn()}, mechanism.hash};
    if (task.prehash == host::Hash::sha256)
        task.on_message = std::make_unique<host::EcdsaSign>(host::SignedData::sha256_message, key);
    return task;
}

TaskInput same_for_all(const host::EcKey& key) {
    return {CLHSM_COLUMN_PUBLIC_KEY, to_secret(key.public_value()), true};
}

Task prepare_ecdsa(const MechanismRequest& request) {
    require_no_parameters(request.given);
    const auto key = request.key->ec_key();
    const bool has_kernels =
        key->curve() == host::Curve::p256 && request.mechanism.hash.value_or(host::Hash::sha256) == host::Hash::sha256;
    if (request.use == Use::sign && request.is_batch && has_kernels)
        return p256_signing_in_batches(request.mechanism, key);
    if (request.use == Use::sign || key->curve() != host::Curve::p256)
        return under_one_key(request, SignatureKind::pair, host::facts_of(key->curve()).private_size());
    Task task = p256_verifying(request.mechanism, key);
    task.inputs.front() = same_for_all(*key);
    return task;
}

Task keyless_ecdsa(const Mechanism& mechanism, bool items_have_curves) {
    if (!items_have_curves) return p256_verifying(mechanism, nullptr);
    return {std::make_unique<host::AnyCurveVerify>(),
            {{CLHSM_COLUMN_PUBLIC_KEY}, {CLHSM_COLUMN_DATA}, {CLHSM_COLUMN_SIGNATURE}, {CLHSM_COLUMN_CURVE}},
            mechanism.hash};
}

Task keyless_ecqv(const Mechanism& /*mechanism*/, bool /*items_have_curves*/) {
    return {std::make_unique<host::EcqvReconstruct>(), {{CLHSM_COLUMN_DATA}, {CLHSM_COLUMN_PUBLIC_KEY}}};
}

Task prepare_ecqv(const MechanismRequest& request) {
    require_no_parameters(request.given);
    const auto issuer = request.key->ec_key();
    require(issuer->curve() == host::Curve::p256, CKR_KEY_TYPE_INCONSISTENT, "the issuer's key must be on P-256");
    Task task = keyless_ecqv(request.mechanism, false);
    task.inputs.back() = same_for_all(*issuer);
    return task;
}

// With Ed25519, parameters ask for Ed25519ctx, which RFC 8032 advises against with no context. Clients that pass
// them all the same mean the pure scheme.
std::optional<host::EdwardsForm> read_edwards_form(const GivenMechanism& given, host::Curve curve) {
    if (given.parameter_size() == 0) return std::nullopt;
    const auto parameters = read_structure<EddsaParameters>(given);
    const bool is_prehashed = parameters.is_prehashed != CK_FALSE;
    if (!is_prehashed && parameters.context_size == 0) return std::nullopt;
    require_parameter(parameters.context_size <= 255, "a context has at most 255 bytes");
    require_parameter(host::has_edwards_forms(), "EdDSA with a prehash or a context needs OpenSSL 3.2 or later");
    const char* instance = curve == host::Curve::ed448 ? (is_prehashed ? "Ed448ph" : "Ed448")
                                                       : (is_prehashed ? "Ed25519ph" : "Ed25519ctx");
    return host::EdwardsForm{instance, to_bytes(read_bytes(given, parameters.context, parameters.context_size))};
}

Task prepare_eddsa(const MechanismRequest& request) {
    const host::Curve curve = request.key->ec_key()->curve();
    return under_one_key(request, SignatureKind::edwards, host::facts_of(curve).size,
                         read_edwards_form(request.given, curve));
}

Task prepare_dsa(const MechanismRequest& request) {
    require_no_parameters(request.given);
    return under_one_key(request, SignatureKind::pair,
                         host::bit_length(request.key->attributes().bytes(CKA_SUBPRIME)) / 8);
}

} // namespace

constexpr Family families::ecdsa{.flags = signs | on_weierstrass_curves | CKF_EC_F_2M,
                                 .key_types = only(CKK_EC),
                                 .smallest_key = 160,
                                 .largest_key = 571,
                                 .prepare = prepare_ecdsa,
                                 .prepare_keyless = keyless_ecdsa};
constexpr Family families::ecqv{.flags = CKF_VERIFY_RECOVER | on_weierstrass_curves,
                                .key_types = only(CKK_EC),
                                .smallest_key = 256,
                                .largest_key = 256,
                                .prepare = prepare_ecqv,
                                .prepare_keyless = keyless_ecqv};
constexpr Family families::eddsa{signs | on_named_curves | CKF_EC_CURVENAME, only(CKK_EC_EDWARDS), 255, 448,
                                 prepare_eddsa};
constexpr Family families::dsa{signs, only(CKK_DSA), min_modulus_bits, max_modulus_bits, prepare_dsa};

} // namespace clhsm::emulator
