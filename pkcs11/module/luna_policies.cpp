// A partition's policies under Luna's numbers. Only those that no setting changes are given, so each is also a
// capability.
#include "emulator/store/login.h"
#include "pkcs11/module/lifecycle.h"

using namespace clhsm;
using namespace clhsm::pkcs11;

namespace {

struct Policy {
    CK_ULONG id;
    CK_ULONG value;
    std::string_view text;
};

constexpr auto policies = std::to_array<Policy>({
    {0, 0, "Cloning of private keys"},
    {1, 1, "Wrapping of private keys"},
    {2, 1, "Unwrapping of private keys"},
    {3, 1, "Masking of private keys"},
    {4, 0, "Cloning of secret keys"},
    {5, 1, "Wrapping of secret keys"},
    {6, 1, "Unwrapping of secret keys"},
    {7, 1, "Masking of secret keys"},
    {11, 1, "Changing the attributes of keys"},
    {17, 1, "Signing with keys that were made elsewhere"},
    {18, 1, "Raw RSA"},
    {22, 0, "Activation"},
    {23, 0, "Automatic activation"},
    {26, emulator::max_pin_size, "Longest PIN"},
    {28, 1, "Managing keys"},
    {37, 0, "Secure trusted channel"},
    {39, 1, "Enforcing the start and end dates of keys"},
    {40, 0, "Authorisation for each key"},
});

CK_RV give_field(CK_ULONG Policy::*field, CK_ULONG* list, CK_ULONG* count) {
    std::array<CK_ULONG, policies.size()> numbers{};
    std::ranges::transform(policies, numbers.begin(), field);
    return give_list(std::span<const CK_ULONG>(numbers), list, count);
}

CK_RV check_slot(CK_SLOT_ID slot) {
    CK_SLOT_INFO info{};
    return C_GetSlotInfo(slot, &info);
}

} // namespace

CK_RV CA_GetTokenPolicies(CK_SLOT_ID slot, CK_ULONG* ids, CK_ULONG* id_count, CK_ULONG* values, CK_ULONG* value_count) {
    if (const CK_RV code = check_slot(slot); code != CKR_OK) return code;
    return guarded([&] {
        const CK_RV first = give_field(&Policy::id, ids, id_count);
        const CK_RV second = give_field(&Policy::value, values, value_count);
        return first != CKR_OK ? first : second;
    });
}

CK_RV CA_GetTokenCapabilities(CK_SLOT_ID slot, CK_ULONG* ids, CK_ULONG* id_count, CK_ULONG* values,
                              CK_ULONG* value_count) {
    return CA_GetTokenPolicies(slot, ids, id_count, values, value_count);
}

CK_RV CA_GetConfigurationElementDescription(CK_SLOT_ID slot, CK_ULONG is_partitions, CK_ULONG /*is_capability*/,
                                            CK_ULONG id, CK_ULONG* bits, CK_ULONG* is_destructive,
                                            CK_ULONG* write_restriction, CK_CHAR* text, CK_ULONG* text_size) {
    if (const CK_RV code = check_slot(slot); code != CKR_OK) return code;
    return guarded([&] {
        const auto* found = std::ranges::find(policies, id, &Policy::id);
        emulator::require(is_partitions != 0 && found != policies.end(), CKR_ARGUMENTS_BAD,
                          "the module has no such policy");
        required(bits) = found->value > 1 ? 8 : 1;
        required(is_destructive) = 0;
        required(write_restriction) = 0;
        return give_list(bytes_of({found->text.data(), found->text.size() + 1}), text, text_size);
    });
}
