#include "emulator/objects/usage.h"

namespace clhsm::emulator {
namespace {

std::uint64_t count_with(const Attributes& key, std::uint64_t in_ledger) {
    const std::uint64_t start = key.number(CKA_USAGE_COUNT);
    return start + std::min(in_ledger, UINT64_MAX - start);
}

} // namespace

bool needs_ledger(const Attributes& key) {
    return !is_counted(key) && (key.has(CKA_USAGE_LIMIT) || key.has(CKA_USAGE_COUNT));
}

Ledger ledger_of(const Attributes& key) {
    const ByteView bytes = key.bytes(ledger_attribute);
    require(bytes.size() == sizeof(Ledger), CKR_DEVICE_ERROR, "the key's count of uses is damaged");
    std::array<std::uint64_t, 3> numbers{};
    std::memcpy(numbers.data(), bytes.data(), bytes.size());
    return {numbers[0], numbers[1], numbers[2]};
}

void start_ledger(Attributes& key, const Ledger& ledger) {
    if (!key.has(CKA_USAGE_COUNT)) key.set_number(CKA_USAGE_COUNT, 0);
    key.set(ledger_attribute, bytes_of_value(ledger));
}

std::uint64_t uses_left(const Attributes& key, std::uint64_t in_ledger) {
    const std::uint64_t limit = key.has(CKA_USAGE_LIMIT) ? key.number(CKA_USAGE_LIMIT) : UINT64_MAX;
    return limit - std::min(limit, count_with(key, in_ledger));
}

Attributes with_count(Attributes key, std::uint64_t in_ledger) {
    key.set_number(CKA_USAGE_COUNT, count_with(key, in_ledger));
    return key;
}

void throw_used_up(std::uint64_t left, std::uint64_t wanted) {
    throw Error(CKR_KEY_NOT_ACTIVE, left == 0 ? "the key has reached its CKA_USAGE_LIMIT"
                                              : "the key's CKA_USAGE_LIMIT leaves " + std::to_string(left) +
                                                    " uses, and the batch has " + std::to_string(wanted) + " items");
}

void require_uncounted(const Object& key, const StoredKey& stored) {
    require(!is_counted(key.attributes()) && !(stored.object && is_counted(stored.object->attributes())),
            CKR_KEY_FUNCTION_NOT_PERMITTED,
            "a key whose uses are counted serves only as a call's own key, and not for packets");
}

} // namespace clhsm::emulator
