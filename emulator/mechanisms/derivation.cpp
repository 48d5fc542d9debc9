// Each of these is one-way. The standard's derivations that join, cut or mask a key are left out, because they let
// a sensitive one be read piece by piece.
#include "emulator/mechanisms/mechanism.h"
#include "emulator/mechanisms/parameters.h"
#include "emulator/objects/ec_keys.h"
#include "emulator/objects/keys.h"

namespace clhsm::emulator {
namespace {

enum class Keep { start, end };

Secret cut_to(ByteView secret, std::optional<std::size_t> size, Keep keep) {
    const std::size_t wanted = size.value_or(secret.size());
    require(wanted <= secret.size(), CKR_TEMPLATE_INCONSISTENT, "the key would be longer than what is derived");
    return to_secret(keep == Keep::start ? secret.first(wanted) : secret.last(wanted));
}

Secret derive_ecdh(const MechanismRequest& request, std::optional<std::size_t> size) {
    const auto parameters = read_structure<CK_ECDH1_DERIVE_PARAMS>(request.given);
    const auto base = request.key->ec_key();
    const ByteView info = read_bytes(request.given, parameters.pSharedData, parameters.ulSharedDataLen);
    const ByteView peer =
        bare_point(base->curve(), read_bytes(request.given, parameters.pPublicData, parameters.ulPublicDataLen));
    using Cofactor = host::Agreement::Cofactor;
    const Cofactor cofactor = request.mechanism.type == CKM_ECDH1_DERIVE ? Cofactor::left_out : Cofactor::applied;
    const std::optional<Secret> secret =
        base->spares()
            .borrow<host::Agreement>([&] { return std::make_shared<host::Agreement>(*base); })
            ->with(peer, cofactor);
    if (!secret)
        throw Error(CKR_MECHANISM_PARAM_INVALID, "the peer's point is malformed, off the curve or of low order");

    if (parameters.kdf == CKD_NULL) {
        require_parameter(info.empty(), "CKD_NULL takes no shared data");
        return cut_to(*secret, size, Keep::end);
    }
    Secret derived(size.value_or(secret->size()));
    host::X963Kdf(read_x963_kdf(parameters.kdf)).derive(*secret, info, derived);
    return derived;
}

Secret derive_dh(const MechanismRequest& request, std::optional<std::size_t> size) {
    const auto secret = host::agree_dh(
        *request.key->key(), read_bytes(request.given, request.given.parameters(), request.given.parameter_size()));
    if (!secret) throw Error(CKR_MECHANISM_PARAM_INVALID, "the peer's value is out of range or of low order");
    return cut_to(*secret, size, Keep::end);
}

Secret derive_with_aes(const MechanismRequest& request, std::optional<std::size_t> size) {
    Secret data;
    Bytes iv;
    if (request.mechanism.type == CKM_AES_ECB_ENCRYPT_DATA) {
        const auto parameters = read_structure<CK_KEY_DERIVATION_STRING_DATA>(request.given);
        data = to_secret(read_bytes(request.given, parameters.pData, parameters.ulLen));
    } else {
        const auto parameters = read_structure<CK_AES_CBC_ENCRYPT_DATA_PARAMS>(request.given);
        data = to_secret(read_bytes(request.given, parameters.pData, parameters.length));
        iv = to_bytes(parameters.iv);
    }
    require_parameter(!data.empty() && data.size() % host::aes_block_size == 0, "the data must be whole blocks");
    require_parameter(size <= data.size(), "the data is shorter than the key");
    const host::Mode mode = iv.empty() ? host::Mode::ecb : host::Mode::cbc;
    host::Blocks(host::BlockCipher::aes, mode, host::Direction::encrypt, request.secret(), iv).run(data, data.data());
    return cut_to(data, size, Keep::start);
}

Secret derive_with_digest(const MechanismRequest& request, std::optional<std::size_t> size) {
    require_no_parameters(request.given);
    host::Hasher hasher(request.mechanism.hash.value());
    require(size <= hasher.size(), CKR_KEY_SIZE_RANGE, "the key would be longer than the digest");
    Secret digest(hasher.size());
    hasher.update(request.secret()).finish(digest);
    return cut_to(digest, size, Keep::start);
}

constexpr Family family(CK_FLAGS flags, std::array<CK_KEY_TYPE, 2> types, CK_ULONG smallest, CK_ULONG largest,
                        decltype(Family::derive) derive) {
    return {CKF_DERIVE | flags, types, smallest, largest, nullptr, nullptr, derive};
}

} // namespace

constexpr Family families::ecdh =
    family(on_weierstrass_curves | CKF_EC_F_2M | CKF_EC_CURVENAME, {CKK_EC, CKK_EC_MONTGOMERY}, 160, 571, derive_ecdh);
constexpr Family families::dh = family(0, only(CKK_DH), min_modulus_bits, max_modulus_bits, derive_dh);
constexpr Family families::aes_derivation = family(0, only(CKK_AES), 16, 32, derive_with_aes);
constexpr Family families::digest_derivation =
    family(0, only(any_secret_key), 1, max_secret_key_size, derive_with_digest);

} // namespace clhsm::emulator
