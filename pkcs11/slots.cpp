// Slots, tokens and their PINs.
#include "pkcs11/entry.h"
#include "support/text.h"

using namespace clhsm;
using namespace clhsm::pkcs11;

namespace {

constexpr std::size_t label_size = 32;

// The standard wants 32 blank-padded bytes, but many callers pass a shorter C string.
ByteView read_label(const CK_UTF8CHAR& first) {
    const auto* text = reinterpret_cast<const char*>(&first);
    const std::string_view label(text, strnlen(text, label_size));
    return bytes_of(label.substr(0, label.find_last_not_of(' ') + 1));
}

} // namespace

CK_RV C_GetSlotList(CK_BBOOL /*token_present*/, CK_SLOT_ID* slots, CK_ULONG* count) {
    return with_hsm([&](Hsm& hsm) { return give_list(hsm.slots(), slots, count); });
}

CK_RV C_GetSlotInfo(CK_SLOT_ID slot, CK_SLOT_INFO* output) {
    return with_hsm([&](Hsm& hsm) {
        hsm.partition(slot);
        CK_SLOT_INFO& info = required(output);
        pad(info.slotDescription, "clhsm partition " + std::to_string(slot));
        pad(info.manufacturerID, "clhsm");
        info.flags = CKF_TOKEN_PRESENT;
        info.hardwareVersion = info.firmwareVersion = module_version;
    });
}

CK_RV C_GetTokenInfo(CK_SLOT_ID slot, CK_TOKEN_INFO* output) {
    return with_hsm([&](Hsm& hsm) {
        const emulator::Partition::Summary summary = hsm.partition(slot).summary();
        const emulator::PartitionRecord record = summary.record.value_or(emulator::PartitionRecord());
        CK_TOKEN_INFO& info = required(output);
        pad(info.label, text_of(record.label));
        pad(info.manufacturerID, "clhsm");
        pad(info.model, "clhsm");
        pad(info.serialNumber, text_of(record.serial));
        pad(info.utcTime, "");
        info.flags = CKF_RNG | CKF_LOGIN_REQUIRED | (summary.record ? CKF_TOKEN_INITIALIZED : 0) |
                     (summary.has_user_pin ? CKF_USER_PIN_INITIALIZED : 0);
        info.ulMaxSessionCount = info.ulMaxRwSessionCount = emulator::max_sessions;
        info.ulSessionCount = summary.sessions;
        info.ulRwSessionCount = summary.writing_sessions;
        info.ulMinPinLen = emulator::min_pin_size;
        info.ulMaxPinLen = emulator::max_pin_size;
        info.ulTotalPublicMemory = info.ulFreePublicMemory = CK_UNAVAILABLE_INFORMATION;
        info.ulTotalPrivateMemory = info.ulFreePrivateMemory = CK_UNAVAILABLE_INFORMATION;
        info.hardwareVersion = info.firmwareVersion = module_version;
    });
}

CK_RV C_WaitForSlotEvent(CK_FLAGS flags, CK_SLOT_ID* /*slot*/, void* /*reserved*/) {
    return answer((flags & CKF_DONT_BLOCK) != 0 ? CKR_NO_EVENT : CKR_FUNCTION_NOT_SUPPORTED);
}

CK_RV C_GetMechanismList(CK_SLOT_ID slot, CK_MECHANISM_TYPE* types, CK_ULONG* count) {
    return with_hsm([&](Hsm& hsm) {
        hsm.partition(slot);
        std::vector<CK_MECHANISM_TYPE> all;
        for (const emulator::Mechanism& mechanism : emulator::all_mechanisms()) all.push_back(mechanism.type);
        return give_list(all, types, count);
    });
}

CK_RV C_GetMechanismInfo(CK_SLOT_ID slot, CK_MECHANISM_TYPE type, CK_MECHANISM_INFO* info) {
    return with_hsm([&](Hsm& hsm) {
        hsm.partition(slot);
        const emulator::Mechanism& mechanism = emulator::find_mechanism(type);
        required(info) = {mechanism.only_curve == host::Curve::p256 ? 256UL : 255UL,
                          mechanism.only_curve == host::Curve::x25519 ? 255UL : 256UL, mechanism.flags};
    });
}

CK_RV C_InitToken(CK_SLOT_ID slot, CK_UTF8CHAR* pin, CK_ULONG pin_size, CK_UTF8CHAR* label) {
    return with_hsm(
        [&](Hsm& hsm) { hsm.partition(slot).initialize(array_of(pin, pin_size), read_label(required(label))); });
}

CK_RV C_InitPIN(CK_SESSION_HANDLE handle, CK_UTF8CHAR* pin, CK_ULONG pin_size) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        session.partition().initialize_user_pin(array_of(pin, pin_size));
    });
}

CK_RV C_SetPIN(CK_SESSION_HANDLE handle, CK_UTF8CHAR* old_pin, CK_ULONG old_size, CK_UTF8CHAR* new_pin,
               CK_ULONG new_size) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        session.partition().change_pin(session.caller(), array_of(old_pin, old_size), array_of(new_pin, new_size));
    });
}
