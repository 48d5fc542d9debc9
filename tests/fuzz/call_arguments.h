// Arguments for PKCS#11, drawn from a fuzzer's bytes. Their values are any, but every pointer is NULL or has as much
// behind it as its length says, and no more, so that the sanitizer sees a step beyond.
#pragma once

#include "clhsm/batch.h"
#include "support/text.h"

#include <deque>

namespace clhsm::fuzz {

struct Buffer {
    CK_BYTE* start;
    CK_ULONG size;
};

struct Attributes {
    CK_ATTRIBUTE* start;
    CK_ULONG count;
};

class Arguments {
public:
    Arguments(ByteView input, std::span<const CK_MECHANISM_TYPE> mechanisms) : rest_(input), mechanisms_(mechanisms) {}

    bool is_used_up() const { return rest_.empty(); }
    std::uint8_t byte() { return rest_.empty() ? 0 : std::exchange(rest_, rest_.subspan(1)).front(); }
    template <class List>
    auto one_of(const List& list) {
        return list[byte() % std::size(list)];
    }

    // Mostly small, as handles, classes, flags and sizes are.
    CK_ULONG number() {
        static constexpr std::array<CK_ULONG, 16> usual{64,          96,         128,
                                                        192,         256,        65536,
                                                        0x41,        0x49,       0x4a,
                                                        CKM_SHA256,  CKM_SHA_1,  CKU_CRYPTO_USER,
                                                        CKU_AUDIT,   UINT32_MAX, CK_ULONG{1} << 63,
                                                        ~CK_ULONG{0}};
        const std::uint8_t first = byte();
        return first < 224 ? first % 56 : usual.at(first % usual.size());
    }
    CK_ULONG handle() { return byte() % 16; }

    Buffer buffer(std::size_t size) { return {memory_.emplace_back(size + (size == 0 ? 1 : 0)).data(), size}; }
    Buffer copy(ByteView bytes) {
        const Buffer made = buffer(bytes.size());
        std::copy(bytes.begin(), bytes.end(), made.start);
        return made;
    }
    template <class Value>
    Value* array(std::size_t count) {
        return reinterpret_cast<Value*>(buffer(count * sizeof(Value)).start);
    }

    Buffer room() {
        const std::uint8_t kind = byte();
        return kind == 255 ? Buffer{nullptr, number()} : buffer(kind % 2 == 0 ? 5000 : kind / 2);
    }
    // It may be what an earlier call gave, so that ciphertexts and signatures can be right.
    Buffer data() {
        const std::uint8_t kind = byte();
        if (kind == 255) return {nullptr, number()};
        if (kind >= 224) return copy(known.at(known.size() - 1 - kind % 32 % known.size()));
        const Buffer made = buffer(kind < 128 ? kind / 16 * 8 : kind - 128);
        std::fill_n(made.start, made.size, byte());
        if (made.size != 0) made.start[0] = byte();
        return made;
    }

    CK_MECHANISM* mechanism();
    // With `is_for_reading`, the values are room.
    Attributes attributes(bool is_for_reading = false, bool is_nested = false);

    std::vector<Bytes> known{hex("06082a8648ce3d030107"), hex("06032b656e"), hex("06032b6570"),
                             hex("039aab8376597021e855679a9778ea0b67396e68c66df32c0f41e9acca2da9b9d1")};

private:
    ByteView rest_;
    std::span<const CK_MECHANISM_TYPE> mechanisms_;
    std::deque<Bytes> memory_;
};

// A letter for each field: a number, a handle, a pointer and its length, or a length and its pointer.
// Nothing for a mechanism that is left to chance.
inline std::string_view fields_of(CK_MECHANISM_TYPE type) {
    switch (type) {
    case CKM_AES_GCM: return "pnpn";
    case CKM_RSA_PKCS_OAEP: return "nnnp";
    case CKM_ECDH1_DERIVE:
    case CKM_ECDH1_COFACTOR_DERIVE: return "nll";
    case CKM_AES_ECB_ENCRYPT_DATA: return "p";
    case CKM_AES_CBC_ENCRYPT_DATA: return "nnp";
    case CKM_ML_DSA: return "np";
    case CKM_HASH_ML_DSA: return "npn";
    case CKM_ECIES: return "nnlnnnnnl";
    case CKM_MILENAGE:
    case CKM_MILENAGE_AUTS:
    case CKM_MILENAGE_RESYNC: return "nllhhn";
    case CKM_CLHSM_5G_AKA:
    case CKM_CLHSM_EAP_AKA_PRIME:
    case CKM_CLHSM_EPS_AKA:
    case CKM_CLHSM_UMTS_AKA:
    case CKM_CLHSM_AKA_RESYNC: return "nllhhnnlnnnnn";
    case CKM_CLHSM_REWRAP: return "hnnn";
    case CKM_CLHSM_V2X_DECRYPT: return "hnnnnnnn";
    case CKM_CLHSM_V2X_DERIVE: return "hnnnnnnnnnnnnnnnn";
    case CKM_TUAK:
    case CKM_TUAK_AUTS:
    case CKM_TUAK_RESYNC: return "nllnhnnnnn";
    case CKM_AES_CTR:
    case CKM_RSA_PKCS_PSS:
    case CKM_SHA256_RSA_PKCS_PSS: return "nnn";
    default: return {};
    }
}

inline CK_MECHANISM* Arguments::mechanism() {
    const std::uint8_t kind = byte();
    if (kind == 255) return nullptr;
    CK_MECHANISM* made = array<CK_MECHANISM>(1);
    made->mechanism = one_of(mechanisms_);
    std::vector<CK_ULONG> words;
    for (const char field : fields_of(made->mechanism)) {
        if (field == 'n' || field == 'h') {
            words.push_back(field == 'n' ? number() : handle());
            continue;
        }
        const Buffer pointee = data();
        words.insert(words.end(), {reinterpret_cast<CK_ULONG>(pointee.start), pointee.size});
        if (field == 'l') std::swap(words.back(), words[words.size() - 2]);
    }
    if (words.empty() && kind % 4 == 1) words.push_back(number());
    // Zeros are safe at any size, whatever they are taken for.
    const Buffer parameters = kind % 4 == 3 ? buffer(kind / 4 * 2UL)
                                            : copy({reinterpret_cast<const CK_BYTE*>(words.data()), 8 * words.size()});
    *made = {made->mechanism, parameters.size != 0 && kind != 254 ? parameters.start : nullptr, parameters.size};
    return made;
}

inline Attributes Arguments::attributes(bool is_for_reading, bool is_nested) {
    static constexpr std::array flags{
        CKA_TOKEN,   CKA_PRIVATE, CKA_SENSITIVE,  CKA_EXTRACTABLE, CKA_ENCRYPT,
        CKA_DECRYPT, CKA_WRAP,    CKA_UNWRAP,     CKA_SIGN,        CKA_VERIFY,
        CKA_DERIVE,  CKA_TRUSTED, CKA_MODIFIABLE, CKA_COPYABLE,    CKA_ALWAYS_AUTHENTICATE};
    static constexpr std::array numbers{CKA_CLASS, CKA_KEY_TYPE, CKA_VALUE_LEN, CKA_PARAMETER_SET,
                                        CKA_CERTIFICATE_TYPE};
    static constexpr std::array<CK_ATTRIBUTE_TYPE, 14> values{CKA_VALUE,
                                                              CKA_EC_PARAMS,
                                                              CKA_EC_POINT,
                                                              CKA_ID,
                                                              CKA_LABEL,
                                                              CKA_SEED,
                                                              CKA_SUBJECT,
                                                              CKA_MODULUS,
                                                              CKA_PUBLIC_EXPONENT,
                                                              CKA_PRIVATE_EXPONENT,
                                                              CKA_START_DATE,
                                                              CKA_CHECK_VALUE,
                                                              CKA_OUID,
                                                              CKA_ALLOWED_MECHANISMS};
    const std::uint8_t first = byte();
    if (first == 255) return {nullptr, number()};
    const Attributes made{array<CK_ATTRIBUTE>(first % 8), first % 8U};
    for (CK_ATTRIBUTE& one : std::span(made.start, made.count)) {
        const std::uint8_t kind = byte();
        if (kind >= 248 && !is_nested) {
            const Attributes inner = attributes(is_for_reading, true);
            one = {kind % 2 == 0 ? CKA_UNWRAP_TEMPLATE : CKA_WRAP_TEMPLATE, inner.start, inner.count * sizeof one};
            continue;
        }
        one.type = kind % 3 == 0 ? one_of(flags) : kind % 3 == 1 ? one_of(numbers) : one_of(values);
        const Buffer value = is_for_reading                 ? room()
                             : kind % 3 == 2 || kind >= 240 ? data()
                             : kind % 3 == 1                ? copy(bytes_of_value(number()))
                                                            : copy(Bytes{static_cast<std::uint8_t>(byte() % 2)});
        one = {one.type, value.start, value.size};
    }
    return made;
}

} // namespace clhsm::fuzz
