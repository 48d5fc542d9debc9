#include "network/client/mechanism.h"

#include "clhsm/pdcp.h"
#include "emulator/calls/origin.h"

namespace clhsm::remote {
namespace {

constexpr std::size_t word = sizeof(CK_ULONG);

bool takes_context(CK_MECHANISM_TYPE type) {
    return type == CKM_ML_DSA || type == CKM_HASH_ML_DSA || type == CKM_SLH_DSA || type == CKM_HASH_SLH_DSA ||
           (type >= CKM_HASH_ML_DSA_SHA224 && type <= CKM_HASH_ML_DSA_SHAKE256) ||
           (type >= CKM_HASH_SLH_DSA_SHA224 && type <= CKM_HASH_SLH_DSA_SHAKE256);
}

void put_number(std::string& memory, std::size_t offset, CK_ULONG number) {
    memory.replace(offset, word, text_of(bytes_of_value(number)));
}

} // namespace

SentMechanism::SentMechanism(const CK_MECHANISM& given) {
    wire_.set_type(given.mechanism);
    wire_.set_parameter_size(given.ulParameterLen);
    if (given.pParameter != nullptr && given.ulParameterLen <= emulator::max_parameter_size) {
        wire_.set_parameter(1);
        wire_.set_memory(given.pParameter, given.ulParameterLen);
        take_pointees();
    }
    shape_ = wire_.memory().substr(0, given.ulParameterLen);
    shape_.erase(std::min(varying_.first, shape_.size()), varying_.second);
    for (const CK_ULONG number : {given.mechanism, given.ulParameterLen, wire_.memory().size()})
        shape_ += text_of(bytes_of_value(number));
}

CK_ULONG SentMechanism::number_at(std::size_t offset) const {
    CK_ULONG number = 0;
    wire_.memory().copy(reinterpret_cast<char*>(&number), word, offset);
    return number;
}

// Returns the pointer's new value.
std::size_t SentMechanism::take_pointee(std::size_t pointer_offset, std::size_t size_offset) {
    const auto* start = std::bit_cast<const char*>(number_at(pointer_offset));
    const CK_ULONG size = number_at(size_offset);
    std::string& memory = *wire_.mutable_memory();
    const std::size_t pointer = start != nullptr && size <= emulator::max_parameter_size ? memory.size() + 1 : 0;
    if (pointer != 0) memory.append(start, size);
    put_number(memory, pointer_offset, pointer);
    return pointer;
}

// With ulIvBits, or without as version 2.40's text has it.
void SentMechanism::take_gcm(std::size_t start, std::size_t size) {
    if (size != sizeof(CK_GCM_PARAMS) && size != sizeof(CK_GCM_PARAMS) - word) return;
    take_pointee(start, start + word);
    take_pointee(start + size - 3 * word, start + size - 2 * word);
}

// Milenage's and TUAK's parameters start alike, and end in SQN and AMF.
void SentMechanism::take_operator_key(std::size_t handle_offset) {
    using Parameters = CK_MILENAGE_SIGN_PARAMS;
    take_pointee(offsetof(Parameters, pEncKi), offsetof(Parameters, ulEncKiLen));
    if ((number_at(0) & LUNA_5G_OP_OBJECT) != 0) {
        put_number(*wire_.mutable_memory(), offsetof(Parameters, pEncOPc), 0);
        handle_offsets_.push_back(handle_offset);
    }
    take_pointee(offsetof(Parameters, pEncOPc), offsetof(Parameters, ulEncOPcLen));
    varying_ = {wire_.parameter_size() - word, word};
}

void SentMechanism::take_pointees() {
#define CLHSM_TAKE(Structure, pointer, length) \
    (size == sizeof(Structure) ? take_pointee(offsetof(Structure, pointer), offsetof(Structure, length)) : 0)

    const std::size_t size = wire_.parameter_size();
    const CK_MECHANISM_TYPE type = wire_.type();
    if (type == CKM_AES_GCM || type == emulator::lunas_older_gcm) {
        take_gcm(0, size);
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
        take_operator_key(offsetof(CK_MILENAGE_SIGN_PARAMS, hSecondaryKey));
        if ((number_at(0) & LUNA_5G_USER_DEFINED_RC) != 0)
            handle_offsets_.push_back(offsetof(CK_MILENAGE_SIGN_PARAMS, hRCKey));
    } else if (type >= CKM_TUAK && type <= CKM_TUAK_AUTS && size == sizeof(CK_TUAK_SIGN_PARAMS)) {
        take_operator_key(offsetof(CK_TUAK_SIGN_PARAMS, hSecondaryKey));
    } else if (type == CKM_AES_CTR) {
        varying_ = {offsetof(CK_AES_CTR_PARAMS, cb), size};
    } else if (type == CKM_AES_CBC || type == CKM_AES_CBC_PAD || type == CKM_DES3_CBC || type == CKM_DES3_CBC_PAD) {
        varying_ = {0, size};
    } else if (names_keys_in_items() && size >= sizeof(CLHSM_PACKET)) { // COUNT and LENGTH
        varying_ = {size - sizeof(CLHSM_PACKET) + offsetof(CLHSM_PACKET, count), word};
    }
#undef CLHSM_TAKE
}

v1::Mechanism SentMechanism::with_handles(const std::function<CK_ULONG(CK_OBJECT_HANDLE)>& replace) const {
    v1::Mechanism copy = wire_;
    for (const std::size_t offset : handle_offsets_)
        put_number(*copy.mutable_memory(), offset, replace(number_at(offset)));
    return copy;
}

std::vector<CK_OBJECT_HANDLE> SentMechanism::handles() const {
    std::vector<CK_OBJECT_HANDLE> found(handle_offsets_.size());
    for (std::size_t i = 0; i < found.size(); i++) found[i] = number_at(handle_offsets_[i]);
    return found;
}

bool SentMechanism::names_keys_in_items() const {
    return wire_.type() >= CKM_CLHSM_NEA0 && wire_.type() <= CKM_CLHSM_PDCP;
}

} // namespace clhsm::remote
