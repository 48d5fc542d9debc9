// What can be checked of a batch without knowing its mechanism.
#pragma once

#include "emulator/calls/completion_queue.h"
#include "pkcs11/arguments.h"

#include <array>

namespace clhsm::pkcs11 {

constexpr CK_ULONG last_role = CLHSM_COLUMN_PACKET;

inline void require_argument(bool condition, const char* reason) {
    emulator::require(condition, CKR_ARGUMENTS_BAD, reason);
}

inline const CLHSM_BATCH& read_request(const CLHSM_BATCH* request) {
    require_argument(required(request).ulSize == sizeof(CLHSM_BATCH), "ulSize must be sizeof(CLHSM_BATCH)");
    require_argument(request->ulItemCount <= CLHSM_BATCH_MAX_ITEMS, "a batch has at most 2^24 items");
    require_argument((request->flags & ~(CLHSM_BATCH_SAVE_CPU | CLHSM_BATCH_TRIAL | CLHSM_BATCH_UNKNOWN_KEY)) == 0,
                     "the batch has an unknown flag");
    const std::array uses{CKF_ENCRYPT,        CKF_DECRYPT,     CKF_SIGN,       CKF_VERIFY,
                          CKF_VERIFY_RECOVER, CKF_ENCAPSULATE, CKF_DECAPSULATE};
    require_argument(
        std::find(uses.begin(), uses.end(), request->operation) != uses.end(),
        "the operation must be CKF_ENCRYPT, _DECRYPT, _SIGN, _VERIFY, _VERIFY_RECOVER, _ENCAPSULATE or _DECAPSULATE");
    return *request;
}

inline ByteSpan column_bytes(const CLHSM_COLUMN& column) {
    return array_of(static_cast<std::uint8_t*>(column.pData), column.ulDataLen);
}

inline std::span<const CLHSM_COLUMN> checked_columns(const CLHSM_BATCH& request) {
    require_argument(request.ulColumnCount <= last_role, "the batch has more columns than there are roles");
    for (const CLHSM_COLUMN& column : array_of(request.pColumns, request.ulColumnCount)) {
        require_argument(column.role >= 1 && column.role <= last_role, "a column has an unknown role");
        require_argument(column.role != CLHSM_COLUMN_RESULT || column.pLengths != nullptr || request.ulItemCount == 0,
                         "the result column needs pLengths");
        column_bytes(column);
    }
    return {request.pColumns, request.ulColumnCount};
}

inline void check_buffer_size(CK_ULONG size) {
    require_argument(size >= 1 && size <= std::size_t{1} << 36, "a buffer has from 1 byte to 64 GiB");
}

// Complete's work. `code_of` turns a batch's failure into its code.
inline CK_RV give_completions(emulator::CompletionQueue& queue, CLHSM_COMPLETION* output, CK_ULONG room,
                              CK_ULONG* count, CK_RV (*code_of)(const std::exception_ptr&)) {
    const std::span<CLHSM_COMPLETION> places = array_of(output, room);
    CK_ULONG& taken = required(count) = 0;
    queue.collect(room, [&](const emulator::CompletionQueue::Outcome& outcome) {
        places[taken++] = {outcome.tag, code_of(outcome.failure)};
    });
    return CKR_OK;
}

// CKR_OK is zero, so a caller that overlooks a failure would otherwise read a fresh array as all good.
inline CK_RV fail_items_unless_ok(CK_RV result, const CLHSM_BATCH* given) {
    const bool has_statuses = given != nullptr && given->ulSize == sizeof *given && given->pStatuses != nullptr &&
                              given->ulItemCount <= CLHSM_BATCH_MAX_ITEMS;
    if (result != CKR_OK && has_statuses)
        std::fill_n(given->pStatuses, given->ulItemCount, static_cast<std::uint32_t>(result));
    return result;
}

} // namespace clhsm::pkcs11
