// The caller's arrays of structures, as columns of a batch.
#pragma once

#include "clients/arpf/key_bytes.h"
#include "clients/token/session.h"

namespace clhsm::arpf {

// Each item's bytes start at `field` in the first, and may reach to the end of its structure.
template <class Item>
CLHSM_COLUMN column_of(CK_ULONG role, std::span<Item> items, const std::uint8_t* field, std::uint32_t* lengths) {
    const auto skipped = static_cast<std::size_t>(field - bytes_of_value(items.front()).data());
    return {role, const_cast<std::uint8_t*>(field), items.size_bytes() - skipped, sizeof(Item), nullptr, lengths};
}

// Modules differ in which of these they give.
inline bool says_bad_record(CK_RV code) {
    return code == CKR_WRAPPED_KEY_INVALID || code == CKR_WRAPPED_KEY_LEN_RANGE || code == CKR_ENCRYPTED_DATA_INVALID ||
           code == CKR_DATA_LEN_RANGE;
}

} // namespace clhsm::arpf
