#include "emulator/mechanisms/given_mechanism.h"

#include "clhsm/pdcp.h"

namespace clhsm::emulator {
namespace {

constexpr std::size_t word = sizeof(CK_ULONG);

bool takes_context(CK_MECHANISM_TYPE type) {
    return type == CKM_ML_DSA || type == CKM_EXTMU_ML_DSA || type == CKM_HASH_ML_DSA || type == CKM_SLH_DSA ||
           type == CKM_HASH_SLH_DSA || (type >= CKM_HASH_ML_DSA_SHA224 && type <= CKM_HASH_ML_DSA_SHAKE256) ||
           (type >= CKM_HASH_SLH_DSA_SHA224 && type <= CKM_HASH_SLH_DSA_SHAKE256);
}

} // namespace

GivenMechanism::GivenMechanism(const CK_MECHANISM& given, const Dialect& dialect)
    : type_(given.mechanism), dialect_(&dialect), size_(given.ulParameterLen) {
    if (given.pParameter == nullptr || size_ > max_parameter_size) return;
    parameters_ = 1;
    memory_.reserve(size_ != 0 ? size_ + 128 : 0); // so that what they usually point to fits too
    append(memory_, ByteView(static_cast<const std::uint8_t*>(given.pParameter), size_));
    take_pointees();
}

// No mechanism has more than a few pointers, so no more of a client's memory than this is kept.
GivenMechanism::GivenMechanism(CK_MECHANISM_TYPE type, std::uintptr_t parameters, std::size_t size, ByteView memory,
                               const Dialect& dialect)
    : type_(type),
      dialect_(&dialect),
      parameters_(parameters),
      size_(size),
      memory_(to_secret(memory.first(std::min(memory.size(), 8 * max_parameter_size)))) {}

std::optional<ByteView> GivenMechanism::follow(const void* pointer, std::size_t size) const {
    if (size == 0) return ByteView();
    const std::size_t offset = std::bit_cast<std::uintptr_t>(pointer) - 1; // which wraps for NULL
    if (offset > memory_.size() || size > memory_.size() - offset) return std::nullopt;
    return ByteView(memory_).subspan(offset, size);
}

bool GivenMechanism::names_keys_in_items() const { return type_ >= CKM_CLHSM_NEA0 && type_ <= CKM_CLHSM_PDCP; }

CK_ULONG GivenMechanism::number_at(std::size_t offset) const {
    CK_ULONG number = 0;
    std::memcpy(&number, &memory_[offset], word);
    return number;
}

void GivenMechanism::put_number(std::size_t offset, CK_ULONG number) { std::memcpy(&memory_[offset], &number, word); }

// Returns the pointer's new value.
std::size_t GivenMechanism::take_pointee(std::size_t pointer_offset, std::size_t size_offset) {
    const auto* start = std::bit_cast<const std::uint8_t*>(number_at(pointer_offset));
    const CK_ULONG size = number_at(size_offset);
    const std::size_t pointer = start != nullptr && size <= max_parameter_size ? memory_.size() + 1 : 0;
    if (pointer != 0) append(memory_, ByteView(start, size));
    put_number(pointer_offset, pointer);
    return pointer;
}

// With ulIvBits, or without as version 2.40's text has it.
void GivenMechanism::take_gcm(std::size_t start, std::size_t size) {
    if (size != sizeof(CK_GCM_PARAMS) && size != sizeof(CK_GCM_PARAMS) - word) return;
    take_pointee(start, start + word);
    take_pointee(start + size - 3 * word, start + size - 2 * word);
}

// The parameters of all authentication mechanisms start alike.
void GivenMechanism::take_subscriber(std::size_t handle_offset, std::size_t sqn_offset) {
    using Parameters = CK_MILENAGE_SIGN_PARAMS;
    take_pointee(offsetof(Parameters, pEncKi), offsetof(Parameters, ulEncKiLen));
    if ((number_at(0) & LUNA_5G_OP_OBJECT) != 0) {
        put_number(offsetof(Parameters, pEncOPc), 0);
        handle_offsets_.push_back(handle_offset);
    }
    take_pointee(offsetof(Parameters, pEncOPc), offsetof(Parameters, ulEncOPcLen));
    varying_ = {sqn_offset, word}; // with AMF
}

void GivenMechanism::take_milenage() {
    using Parameters = CK_MILENAGE_SIGN_PARAMS;
    take_subscriber(offsetof(Parameters, hSecondaryKey), offsetof(Parameters, sqn));
    if ((number_at(0) & LUNA_5G_USER_DEFINED_RC) != 0) handle_offsets_.push_back(offsetof(Parameters, hRCKey));
}

// The description of every structure of parameters that has pointers, handles, or parts that vary.
void GivenMechanism::take_pointees() {
#define CLHSM_TAKE(Structure, pointer, length) \
    (size == sizeof(Structure) ? take_pointee(offsetof(Structure, pointer), offsetof(Structure, length)) : 0)

    const std::size_t size = size_;
    const CK_MECHANISM_TYPE type = type_;
    if (type == CKM_AES_GCM || type == lunas_older_gcm || type == CKM_AES_GMAC || type == lunas_older_gmac) {
        take_gcm(0, size);
    } else if (type == CKM_EDDSA || type == lunas_older_eddsa) {
        CLHSM_TAKE(EddsaParameters, context, context_size);
    } else if (type == CKM_NIST_PRF_KDF) {
        CLHSM_TAKE(CK_PRF_KDF_PARAMS, pLabel, ulLabelLen);
        CLHSM_TAKE(CK_PRF_KDF_PARAMS, pContext, ulContextLen);
    } else if (type == CKM_PKCS5_PBKD2) {
        CLHSM_TAKE(Pbkdf2Parameters, salt, salt_size);
        CLHSM_TAKE(Pbkdf2Parameters, password, password_size);
    } else if (type == CKM_RSA_PKCS_OAEP) {
        CLHSM_TAKE(CK_RSA_PKCS_OAEP_PARAMS, pSourceData, ulSourceDataLen);
    } else if (type == CKM_ECDH1_DERIVE || type == CKM_ECDH1_COFACTOR_DERIVE) {
        CLHSM_TAKE(CK_ECDH1_DERIVE_PARAMS, pSharedData, ulSharedDataLen);
        CLHSM_TAKE(CK_ECDH1_DERIVE_PARAMS, pPublicData, ulPublicDataLen);
    } else if (type == CKM_AES_ECB_ENCRYPT_DATA) {
        CLHSM_TAKE(CK_KEY_DERIVATION_STRING_DATA, pData, ulLen);
    } else if (type == CKM_AES_CBC_ENCRYPT_DATA) {
        CLHSM_TAKE(CK_AES_CBC_ENCRYPT_DATA_PARAMS, pData, length);
    } else if (takes_context(type)) {
        CLHSM_TAKE(CK_SIGN_ADDITIONAL_CONTEXT, pContext, ulContextLen);
        CLHSM_TAKE(CK_HASH_SIGN_ADDITIONAL_CONTEXT, pContext, ulContextLen);
    } else if (type == CKM_ECIES && (size == sizeof(CK_ECIES_PARAMS) || size == sizeof(CK_ECIES_PARAMS_EXT))) {
        take_pointee(offsetof(CK_ECIES_PARAMS, pSharedData1), offsetof(CK_ECIES_PARAMS, ulSharedDataLen1));
        take_pointee(offsetof(CK_ECIES_PARAMS, pSharedData2), offsetof(CK_ECIES_PARAMS, ulSharedDataLen2));
        const std::size_t inner =
            CLHSM_TAKE(CK_ECIES_PARAMS_EXT, pEncSchemeMechanismParameter, ulEncSchemeMechanismParameterLen);
        if (inner != 0 && number_at(offsetof(CK_ECIES_PARAMS, encScheme)) == CKES_AES_GCM)
            take_gcm(inner - 1, number_at(size - word));
    } else if (type >= CKM_MILENAGE && type <= CKM_MILENAGE_AUTS && size == sizeof(CK_MILENAGE_SIGN_PARAMS)) {
        take_milenage();
    } else if (type >= CKM_CLHSM_5G_AKA && type <= CKM_CLHSM_AKA_RESYNC && size == sizeof(CLHSM_AKA_PARAMS)) {
        take_milenage();
        CLHSM_TAKE(CLHSM_AKA_PARAMS, pNetwork, ulNetworkLen);
    } else if (type == CKM_CLHSM_REWRAP && size == sizeof(CLHSM_REWRAP_PARAMS)) {
        handle_offsets_.push_back(offsetof(CLHSM_REWRAP_PARAMS, hSourceKey));
    } else if ((type == CKM_CLHSM_V2X_DECRYPT || type == CKM_CLHSM_V2X_DERIVE) && size >= sizeof(CLHSM_BUTTERFLY)) {
        if (number_at(0) != CK_INVALID_HANDLE) handle_offsets_.push_back(offsetof(CLHSM_BUTTERFLY, hExpansionKey));
    } else if (type >= CKM_TUAK && type <= CKM_TUAK_AUTS && size == sizeof(CK_TUAK_SIGN_PARAMS)) {
        take_subscriber(offsetof(CK_TUAK_SIGN_PARAMS, hSecondaryKey), offsetof(CK_TUAK_SIGN_PARAMS, sqn));
    } else if (type == CKM_AES_CTR) {
        varying_ = {offsetof(CK_AES_CTR_PARAMS, cb), size};
    } else if (type == CKM_AES_CBC || type == CKM_AES_CBC_PAD || type == CKM_DES3_CBC || type == CKM_DES3_CBC_PAD ||
               type == CKM_AES_OFB || type == CKM_AES_CFB8 || type == CKM_AES_CFB128) {
        varying_ = {0, size};
    } else if (names_keys_in_items() && size >= sizeof(CLHSM_PACKET)) { // COUNT and LENGTH
        varying_ = {size - sizeof(CLHSM_PACKET) + offsetof(CLHSM_PACKET, count), word};
    }
#undef CLHSM_TAKE
}

} // namespace clhsm::emulator
