// The mechanisms of clhsm/v2x.h. A cocoon key is never an object: it is so near its caterpillar key that it could do
// what that key's duties forbid.
#include "emulator/mechanisms/key_checks.h"
#include "emulator/mechanisms/parameters.h"
#include "host/crypto/butterfly.h"
#include "host/error.h"
#include "host/operations/v2x_decryption.h"

namespace clhsm::emulator {
namespace {

std::shared_ptr<const host::EcKey> cocoon_for(const MechanismRequest& request, const CLHSM_BUTTERFLY& butterfly) {
    auto caterpillar = request.key->ec_key();
    require(host::facts_of(caterpillar->curve()).bits == 256, CKR_KEY_SIZE_RANGE, "the key's curve must have 256 bits");
    if (butterfly.hExpansionKey == CK_INVALID_HANDLE) return caterpillar;
    require_parameter(
        butterfly.ulPeriod <= UINT32_MAX && butterfly.ulIndex <= UINT32_MAX && butterfly.ulForEncryption <= 1,
        "the period and the index have 32 bits, and ulForEncryption is 0 or 1");
    const ObjectPointer object = secondary_key(request, butterfly.hExpansionKey);
    const Attributes& key = object->attributes();
    require(key.number(CKA_KEY_TYPE) == CKK_AES && key.bytes(CKA_VALUE).size() == 16, CKR_KEY_TYPE_INCONSISTENT,
            "an expansion key is for AES-128");
    require(key.flag(CKA_DERIVE), CKR_KEY_FUNCTION_NOT_PERMITTED, "an expansion key needs CKA_DERIVE");
    return cocoon_of(*caterpillar, {key.bytes(CKA_VALUE), static_cast<std::uint32_t>(butterfly.ulPeriod),
                                    static_cast<std::uint32_t>(butterfly.ulIndex), butterfly.ulForEncryption == 1});
}

Task prepare_decryption(const MechanismRequest& request) {
    const auto parameters = read_structure<CLHSM_V2X_DECRYPT_PARAMS>(request.given);
    return {.operation = std::make_unique<host::V2xDecrypt>(cocoon_for(request, parameters.butterfly),
                                                            to_bytes(parameters.recipientHash)),
            .bad_point = CKR_ENCRYPTED_DATA_INVALID};
}

Secret derive(const MechanismRequest& request, std::optional<std::size_t> /*size*/) {
    const auto parameters = read_structure<CLHSM_V2X_DERIVE_PARAMS>(request.given);
    // With a factor of 1, the result would sign in its place.
    require(request.key->attributes().flag(CKA_SIGN), CKR_KEY_FUNCTION_NOT_PERMITTED,
            "a key that a signing key is derived from needs CKA_SIGN");
    std::shared_ptr<const host::EcKey> key;
    try {
        key = reconstructed(*cocoon_for(request, parameters.butterfly), parameters.factor, parameters.addend);
    } catch (const host::InvalidKey&) { // zero, which is no certificate's key either
    }
    require_parameter(key && same_bytes(compress_point(key->public_value()), parameters.publicKey),
                      "the derived key is not the certificate's");
    return to_secret(key->private_value());
}

} // namespace

constexpr Family families::v2x_decryption{CKF_DECRYPT | on_weierstrass_curves, only(CKK_EC), 256, 256,
                                          prepare_decryption};
constexpr Family families::v2x_derivation{.flags = CKF_DERIVE | on_weierstrass_curves,
                                          .key_types = only(CKK_EC),
                                          .smallest_key = 256,
                                          .largest_key = 256,
                                          .derive = derive,
                                          .generated_class = CKO_PRIVATE_KEY};

} // namespace clhsm::emulator
