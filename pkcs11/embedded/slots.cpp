// Slots, tokens and their PINs.
#include "pkcs11/embedded/functions.h"
#include "support/text.h"

namespace clhsm::pkcs11::embedded {

namespace {

// A Luna writes 7.7.2 as 7.72.
constexpr CK_VERSION firmware_version{firmware[0], firmware[1] * 10 + firmware[2]};

CK_FLAGS pin_flags(const emulator::PartitionRecord& record, CK_USER_TYPE role, CK_FLAGS low, CK_FLAGS final_try,
                   CK_FLAGS locked) {
    const std::uint64_t failures = record.roles.contains(role) ? record.roles.at(role).failures : 0;
    return (failures > 0 ? low : 0) | (failures + 1 == record.policy.login_attempts ? final_try : 0) |
           (record.is_locked(role) ? locked : 0);
}

CK_FLAGS token_flags(const emulator::PartitionRecord& record) {
    if (record.is_damaged) return CKF_TOKEN_INITIALIZED | CKF_USER_PIN_INITIALIZED | CKF_ERROR_STATE;
    return CKF_TOKEN_INITIALIZED | (record.roles.contains(CKU_USER) ? CKF_USER_PIN_INITIALIZED : 0) |
           pin_flags(record, CKU_USER, CKF_USER_PIN_COUNT_LOW, CKF_USER_PIN_FINAL_TRY, CKF_USER_PIN_LOCKED) |
           pin_flags(record, CKU_SO, CKF_SO_PIN_COUNT_LOW, CKF_SO_PIN_FINAL_TRY, CKF_SO_PIN_LOCKED);
}

} // namespace

CK_RV C_GetSlotList(const Context& context, CK_BBOOL /*token_present*/, CK_SLOT_ID* slots, CK_ULONG* count) {
    return give_list(context.hsm.slots(), slots, count);
}

CK_RV C_GetSlotInfo(const Context& context, CK_SLOT_ID slot, CK_SLOT_INFO* output) {
    context.hsm.partition(slot);
    CK_SLOT_INFO& info = required(output);
    pad(info.slotDescription, "clhsm partition " + std::to_string(slot));
    pad(info.manufacturerID, "clhsm");
    info.flags = CKF_TOKEN_PRESENT;
    info.hardwareVersion = module_version;
    info.firmwareVersion = firmware_version;
    return CKR_OK;
}

CK_RV C_GetTokenInfo(const Context& context, CK_SLOT_ID slot, CK_TOKEN_INFO* output) {
    const emulator::Partition::Summary summary = context.hsm.partition(slot).summary();
    const emulator::PartitionRecord record = summary.record.value_or(emulator::PartitionRecord());
    CK_TOKEN_INFO& info = required(output);
    pad(info.label, text_of(record.label));
    pad(info.manufacturerID, "clhsm");
    pad(info.model, "clhsm");
    pad(info.serialNumber, text_of(record.serial));
    pad(info.utcTime, "");
    info.flags = CKF_RNG | CKF_LOGIN_REQUIRED | CKF_DUAL_CRYPTO_OPERATIONS | CKF_ASYNC_SESSION_SUPPORTED |
                 (summary.record ? token_flags(record) : 0);
    info.ulMaxSessionCount = info.ulMaxRwSessionCount = emulator::max_sessions;
    info.ulSessionCount = summary.sessions;
    info.ulRwSessionCount = summary.writing_sessions;
    info.ulMinPinLen = emulator::min_pin_size;
    info.ulMaxPinLen = emulator::max_pin_size;
    info.ulTotalPublicMemory = info.ulFreePublicMemory = CK_UNAVAILABLE_INFORMATION;
    info.ulTotalPrivateMemory = info.ulFreePrivateMemory = CK_UNAVAILABLE_INFORMATION;
    info.hardwareVersion = module_version;
    info.firmwareVersion = firmware_version;
    return CKR_OK;
}

CK_RV C_GetMechanismList(const Context& context, CK_SLOT_ID slot, CK_MECHANISM_TYPE* types, CK_ULONG* count) {
    context.hsm.partition(slot);
    std::vector<CK_MECHANISM_TYPE> all;
    for (const emulator::Mechanism& mechanism : emulator::all_mechanisms()) {
        if (mechanism.is_offered()) all.push_back(mechanism.type);
    }
    for (const emulator::Alias& alias : emulator::all_aliases()) all.push_back(alias.type);
    return give_list(all, types, count);
}

CK_RV C_GetMechanismInfo(const Context& context, CK_SLOT_ID slot, CK_MECHANISM_TYPE type, CK_MECHANISM_INFO* info) {
    context.hsm.partition(slot);
    CK_MECHANISM_INFO& output = required(info);
    const emulator::Mechanism& mechanism = emulator::find_mechanism(type);
    // CKF_HW says that the token does the work, and some clients pass over mechanisms without it.
    output = {mechanism.family->smallest_key, mechanism.family->largest_key, CKF_HW | mechanism.flags()};
    return CKR_OK;
}

CK_RV C_InitToken(const Context& context, CK_SLOT_ID slot, CK_UTF8CHAR* pin, CK_ULONG pin_size, CK_UTF8CHAR* label) {
    context.hsm.partition(slot).initialize(array_of(pin, pin_size), read_label(required(label)));
    return CKR_OK;
}

CK_RV C_SetPIN(const Context& context, CK_SESSION_HANDLE handle, CK_UTF8CHAR* old_pin, CK_ULONG old_size,
               CK_UTF8CHAR* new_pin, CK_ULONG new_size) {
    const auto session = context.hsm.session(handle);
    session->partition().change_pin(session->caller(), array_of(old_pin, old_size), array_of(new_pin, new_size));
    return CKR_OK;
}

} // namespace clhsm::pkcs11::embedded
