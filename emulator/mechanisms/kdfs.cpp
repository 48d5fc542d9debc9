// Keys from a MAC: by NIST SP 800-108 in counter mode as a Luna has it, and from a password.
#include "emulator/mechanisms/mechanism.h"
#include "emulator/mechanisms/parameters.h"
#include "emulator/objects/keys.h"
#include "host/crypto/mac.h"
#include "support/big_endian.h"

namespace clhsm::emulator {
namespace {

using host::Hash;

// A few seconds of one core.
constexpr std::size_t most_pbkdf2_work = 10000000;

using NumberedHash = std::pair<CK_ULONG, Hash>;
constexpr auto kdf_hashes = std::to_array<NumberedHash>({{CK_NIST_PRF_KDF_HMAC_SHA1, Hash::sha1},
                                                         {CK_NIST_PRF_KDF_HMAC_SHA224, Hash::sha224},
                                                         {CK_NIST_PRF_KDF_HMAC_SHA256, Hash::sha256},
                                                         {CK_NIST_PRF_KDF_HMAC_SHA384, Hash::sha384},
                                                         {CK_NIST_PRF_KDF_HMAC_SHA512, Hash::sha512},
                                                         {CK_NIST_PRF_KDF_HMAC_SHA3_224, Hash::sha3_224},
                                                         {CK_NIST_PRF_KDF_HMAC_SHA3_256, Hash::sha3_256},
                                                         {CK_NIST_PRF_KDF_HMAC_SHA3_384, Hash::sha3_384},
                                                         {CK_NIST_PRF_KDF_HMAC_SHA3_512, Hash::sha3_512}});
constexpr auto password_hashes = std::to_array<NumberedHash>({{CKP_PKCS5_PBKD2_HMAC_SHA1, Hash::sha1},
                                                              {CKP_PKCS5_PBKD2_HMAC_SHA224, Hash::sha224},
                                                              {CKP_PKCS5_PBKD2_HMAC_SHA256, Hash::sha256},
                                                              {CKP_PKCS5_PBKD2_HMAC_SHA384, Hash::sha384},
                                                              {CKP_PKCS5_PBKD2_HMAC_SHA512, Hash::sha512},
                                                              {CKP_PKCS5_PBKD2_HMAC_SHA512_224, Hash::sha512_224},
                                                              {CKP_PKCS5_PBKD2_HMAC_SHA512_256, Hash::sha512_256}});

Hash hash_among(std::span<const NumberedHash> hashes, CK_ULONG number) {
    const auto found = std::ranges::find(hashes, number, &NumberedHash::first);
    require_parameter(found != hashes.end(), "the module does not have that PRF");
    return found->second;
}

std::size_t needed(std::optional<std::size_t> size) {
    if (!size) throw Error(CKR_TEMPLATE_INCOMPLETE, "the new key needs a CKA_VALUE_LEN");
    return *size;
}

host::Mac prf_of(const MechanismRequest& request, CK_ULONG prf) {
    if (prf != CK_NIST_PRF_KDF_AES_CMAC && prf != CK_NIST_PRF_KDF_DES3_CMAC)
        return {hash_among(kdf_hashes, prf), request.secret()};
    const CK_KEY_TYPE type = request.key->attributes().number(CKA_KEY_TYPE);
    const bool is_aes = prf == CK_NIST_PRF_KDF_AES_CMAC;
    require(is_aes ? type == CKK_AES : type == CKK_DES2 || type == CKK_DES3, CKR_KEY_TYPE_INCONSISTENT,
            "the key is not one for the PRF's cipher");
    return {is_aes ? host::BlockCipher::aes : host::BlockCipher::triple_des, request.secret()};
}

Bytes field_of(std::uint64_t number, std::size_t size) {
    require_parameter(number >> 8 * size == 0, "the counter or the key's length does not fit its field");
    return to_bytes(ByteView(big_endian<4>(number)).last(size));
}

// OpenSSL's own KDF can neither start the counter elsewhere nor move it.
Secret derive_with_prf(const MechanismRequest& request, std::optional<std::size_t> wanted) {
    const auto parameters = read_structure<CK_PRF_KDF_PARAMS>(request.given);
    const CK_ULONG scheme = parameters.ulEncodingScheme;
    require_parameter(scheme <= LUNA_PRF_KDF_ENCODING_SCHEME_HID_KD, "the encoding scheme is unknown");
    const ByteView label = read_bytes(request.given, parameters.pLabel, parameters.ulLabelLen);
    const ByteView context = read_bytes(request.given, parameters.pContext, parameters.ulContextLen);
    const std::size_t size = needed(wanted);
    const bool is_short = scheme >= LUNA_PRF_KDF_ENCODING_SCHEME_SCP03;
    const Bytes length = field_of(8 * size, is_short ? 2 : 4);
    const Bytes zero(1);
    const auto input = [&](ByteView counter) {
        switch (scheme) {
        case LUNA_PRF_KDF_ENCODING_SCHEME_1: return join<Secret>({counter, context, zero, label, length});
        case LUNA_PRF_KDF_ENCODING_SCHEME_2: return join<Secret>({counter, context, label});
        case LUNA_PRF_KDF_ENCODING_SCHEME_4: return join<Secret>({counter, label, context});
        case LUNA_PRF_KDF_ENCODING_SCHEME_SCP03: return join<Secret>({label, zero, length, counter, context});
        default: return join<Secret>({counter, label, zero, context, length});
        }
    };
    host::Mac prf = prf_of(request, parameters.prfType);
    Secret key;
    for (CK_ULONG counter = parameters.ulCounter; key.size() < size; counter++)
        append(key, prf.update(input(field_of(counter, is_short ? 1 : 4))).finish());
    key.resize(size);
    return key;
}

Secret derive_from_password(const MechanismRequest& request, std::optional<std::size_t> wanted) {
    const auto parameters = read_structure<Pbkdf2Parameters>(request.given);
    require_parameter(parameters.salt_source == CKZ_SALT_SPECIFIED && parameters.prf_data_size == 0,
                      "the salt must be CKZ_SALT_SPECIFIED, and the PRF takes no data");
    require_parameter(parameters.password_size <= max_parameter_size,
                      "ulPasswordLen must be the length itself, as in CK_PKCS5_PBKD2_PARAMS2, and at most 65,536");
    const Hash hash = hash_among(password_hashes, parameters.prf);
    const std::size_t size = needed(wanted);
    const std::size_t blocks = (size - 1) / digest_size(hash) + 1;
    require_parameter(parameters.iterations >= 1 && parameters.iterations <= most_pbkdf2_work / blocks,
                      "the iterations, times the number of digests in the key, must be 1 to 10,000,000");
    return host::pbkdf2(hash, read_bytes(request.given, parameters.password, parameters.password_size),
                        read_bytes(request.given, parameters.salt, parameters.salt_size), parameters.iterations, size);
}

} // namespace

constexpr Family families::prf_kdf{.flags = CKF_DERIVE,
                                   .key_types = only(any_secret_key),
                                   .smallest_key = 1,
                                   .largest_key = max_secret_key_size,
                                   .derive = derive_with_prf};
constexpr Family families::pbkdf2{.flags = CKF_GENERATE,
                                  .key_types = only(CKK_GENERIC_SECRET),
                                  .smallest_key = 1,
                                  .largest_key = max_secret_key_size,
                                  .derive = derive_from_password};

} // namespace clhsm::emulator
