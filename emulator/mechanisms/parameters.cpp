#include "emulator/mechanisms/parameters.h"

#include "emulator/mechanisms/mechanism.h"

namespace clhsm::emulator {
namespace {

using host::Hash;
using host::Mode;

struct HashNumbers {
    Hash hash;
    std::array<CK_ULONG, 2> kdf; // the standard's, and Luna's older one
    std::array<CK_ULONG, 2> mask;
};

constexpr auto hash_numbers = std::to_array<HashNumbers>({
    {Hash::sha1, {CKD_SHA1_KDF, CKD_SHA1_KDF}, {CKG_MGF1_SHA1, CKG_MGF1_SHA1}},
    {Hash::sha224, {CKD_SHA224_KDF, 0x80000003}, {CKG_MGF1_SHA224, CKG_MGF1_SHA224}},
    {Hash::sha256, {CKD_SHA256_KDF, 0x80000004}, {CKG_MGF1_SHA256, CKG_MGF1_SHA256}},
    {Hash::sha384, {CKD_SHA384_KDF, 0x80000005}, {CKG_MGF1_SHA384, CKG_MGF1_SHA384}},
    {Hash::sha512, {CKD_SHA512_KDF, 0x80000006}, {CKG_MGF1_SHA512, CKG_MGF1_SHA512}},
    {Hash::sha3_224, {CKD_SHA3_224_KDF, CKD_SHA3_224_KDF}, {CKG_MGF1_SHA3_224, 0x80000006}},
    {Hash::sha3_256, {CKD_SHA3_256_KDF, CKD_SHA3_256_KDF}, {CKG_MGF1_SHA3_256, 0x80000007}},
    {Hash::sha3_384, {CKD_SHA3_384_KDF, CKD_SHA3_384_KDF}, {CKG_MGF1_SHA3_384, 0x80000008}},
    {Hash::sha3_512, {CKD_SHA3_512_KDF, CKD_SHA3_512_KDF}, {CKG_MGF1_SHA3_512, 0x80000009}},
});

Hash hash_numbered(std::array<CK_ULONG, 2> HashNumbers::*which, CK_ULONG number, const char* otherwise) {
    for (const HashNumbers& row : hash_numbers) {
        if ((row.*which)[0] == number || (row.*which)[1] == number) return row.hash;
    }
    throw Error(CKR_MECHANISM_PARAM_INVALID, otherwise);
}

// The text of version 2.40 left out ulIvBits, and some clients follow it.
struct ShortGcmParameters {
    const CK_BYTE* iv;
    CK_ULONG iv_size;
    const CK_BYTE* associated_data;
    CK_ULONG associated_size;
    CK_ULONG tag_size_in_bits;
};

void read_gcm(const GivenMechanism& mechanism, const void* start, CK_ULONG size, host::CipherScheme& scheme) {
    ShortGcmParameters given{};
    if (size == sizeof given) {
        given = read_structure<ShortGcmParameters>(mechanism, start, size);
    } else {
        const auto whole = read_structure<CK_GCM_PARAMS>(mechanism, start, size);
        given = {whole.pIv, whole.ulIvLen, whole.pAAD, whole.ulAADLen, whole.ulTagBits};
    }
    require_parameter(given.iv_size <= 128, "a GCM IV has at most 128 bytes");
    scheme.iv = to_bytes(read_bytes(mechanism, given.iv, given.iv_size));
    scheme.associated_data = to_bytes(read_bytes(mechanism, given.associated_data, given.associated_size));
    scheme.tag_size = whole_bytes(given.tag_size_in_bits, 4, 16, "a GCM tag has 4 to 16 whole bytes");
}

Mode mode_of(CK_MECHANISM_TYPE type) {
    switch (type) {
    case CKM_AES_CBC:
    case CKM_DES3_CBC: return Mode::cbc;
    case CKM_AES_CBC_PAD:
    case CKM_DES3_CBC_PAD: return Mode::cbc_pad;
    case CKM_AES_CTR: return Mode::ctr;
    case CKM_AES_GCM:
    case CKM_AES_GMAC: return Mode::gcm;
    case CKM_AES_OFB: return Mode::ofb;
    case CKM_AES_CFB8: return Mode::cfb8;
    case CKM_AES_CFB128: return Mode::cfb128;
    case CKM_AES_KEY_WRAP: return Mode::key_wrap;
    case CKM_AES_KEY_WRAP_KWP: return Mode::key_wrap_pad;
    default: return Mode::ecb;
    }
}

} // namespace

Hash read_hash(CK_MECHANISM_TYPE type) {
    for (const Mechanism& mechanism : all_mechanisms()) {
        if (mechanism.family == &families::digest && mechanism.type == without_alias(type))
            return mechanism.hash.value();
    }
    throw Error(CKR_MECHANISM_PARAM_INVALID, "the hash must be SHA-1, SHA-2 or SHA-3");
}

Hash read_x963_kdf(CK_ULONG kdf) {
    return hash_numbered(&HashNumbers::kdf, kdf, "the KDF must be X9.63 with SHA-1, SHA-2 or SHA-3");
}

Hash read_mask_function(CK_ULONG function) {
    return hash_numbered(&HashNumbers::mask, function, "the mask function must be MGF1 with SHA-1, SHA-2 or SHA-3");
}

host::CipherScheme cipher_without_iv(CK_MECHANISM_TYPE type) {
    const bool is_des = type == CKM_DES3_ECB || type == CKM_DES3_CBC || type == CKM_DES3_CBC_PAD;
    host::CipherScheme scheme{is_des ? host::BlockCipher::triple_des : host::BlockCipher::aes, mode_of(type)};
    if (scheme.mode == Mode::cbc || scheme.mode == Mode::cbc_pad) scheme.iv.resize(host::block_size_of(scheme.cipher));
    return scheme;
}

host::CipherScheme read_cipher(const GivenMechanism& given, CK_MECHANISM_TYPE type, const void* parameters,
                               CK_ULONG size) {
    host::CipherScheme scheme = cipher_without_iv(type);
    if (scheme.mode == Mode::gcm) {
        read_gcm(given, parameters, size, scheme);
    } else if (scheme.mode == Mode::ctr) {
        const auto counter = read_structure<CK_AES_CTR_PARAMS>(given, parameters, size);
        require_parameter(counter.ulCounterBits >= 1 && counter.ulCounterBits <= 128, "a counter has 1 to 128 bits");
        scheme.counter_bits = counter.ulCounterBits;
        scheme.iv = to_bytes(counter.cb);
    } else {
        const bool is_chained = scheme.mode == Mode::cbc || scheme.mode == Mode::cbc_pad || is_feedback(scheme.mode);
        const std::size_t iv_size = is_chained                          ? host::block_size_of(scheme.cipher)
                                    : scheme.mode == Mode::key_wrap     ? 8
                                    : scheme.mode == Mode::key_wrap_pad ? 4
                                                                        : 0;
        require_parameter(size == iv_size || (size == 0 && !is_chained), "the IV has the wrong length for this mode");
        scheme.iv = to_bytes(read_bytes(given, parameters, size));
    }
    return scheme;
}

} // namespace clhsm::emulator
