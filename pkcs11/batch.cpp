// The batch interface of clhsm/batch.h.
#include "pkcs11/entry.h"

namespace clhsm::pkcs11 {
namespace {

static_assert(CLHSM_BATCH_MAX_ITEMS == host::max_batch_items);

constexpr std::size_t max_buffer_size = std::size_t{1} << 36;
constexpr CK_ULONG last_role = CLHSM_COLUMN_PUBLIC_KEY;

void require_argument(bool condition, const char* reason) { emulator::require(condition, CKR_ARGUMENTS_BAD, reason); }

const CLHSM_BATCH& read_request(const CLHSM_BATCH* request) {
    require_argument(required(request).ulSize == sizeof(CLHSM_BATCH), "ulSize must be sizeof(CLHSM_BATCH)");
    require_argument(request->ulItemCount <= CLHSM_BATCH_MAX_ITEMS, "a batch has at most 2^24 items");
    const std::array uses{CKF_ENCRYPT, CKF_DECRYPT, CKF_SIGN, CKF_VERIFY};
    require_argument(std::find(uses.begin(), uses.end(), request->operation) != uses.end(),
                     "the operation must be one of CKF_ENCRYPT, CKF_DECRYPT, CKF_SIGN and CKF_VERIFY");
    return *request;
}

emulator::Task prepare(const Session& session, const CLHSM_BATCH& request) {
    const bool items_have_keys = request.operation == CKF_VERIFY && request.hKey == CK_INVALID_HANDLE;
    return session.prepare(static_cast<Use>(request.operation), required(request.pMechanism),
                           items_have_keys ? std::nullopt : std::optional(request.hKey));
}

// The request's columns, each of which must be taken exactly once.
class Columns {
public:
    explicit Columns(const CLHSM_BATCH& request) : count_(request.ulItemCount) {
        require_argument(request.ulColumnCount <= last_role, "the batch has more columns than there are roles");
        for (const CLHSM_COLUMN& column : array_of(request.pColumns, request.ulColumnCount)) {
            require_argument(column.role >= 1 && column.role <= last_role, "a column has an unknown role");
            require_argument(std::exchange(by_role_.at(column.role), &column) == nullptr,
                             "two columns have the same role");
        }
    }

    host::InputColumn input(CK_ULONG role, const char* if_missing) {
        const CLHSM_COLUMN& column = take(role, if_missing);
        return {{bytes(column), column.ulStride, column.pOffsets}, column.pLengths};
    }

    host::OutputColumn output() {
        const CLHSM_COLUMN& column = take(CLHSM_COLUMN_RESULT, "the batch needs a CLHSM_COLUMN_RESULT");
        require_argument(column.pLengths != nullptr || count_ == 0, "the result column needs pLengths");
        return {{bytes(column), column.ulStride, column.pOffsets}, column.pLengths};
    }

    void require_all_taken() const {
        require_argument(std::all_of(by_role_.begin(), by_role_.end(), std::logical_not<>()),
                         "the operation has no use for one of the columns");
    }

private:
    static ByteSpan bytes(const CLHSM_COLUMN& column) {
        return array_of(static_cast<std::uint8_t*>(column.pData), column.ulDataLen);
    }

    const CLHSM_COLUMN& take(CK_ULONG role, const char* if_missing) {
        const CLHSM_COLUMN* column = std::exchange(by_role_.at(role), nullptr);
        if (column == nullptr) throw Error(CKR_ARGUMENTS_BAD, if_missing);
        return *column;
    }

    std::size_t count_;
    std::array<const CLHSM_COLUMN*, last_role + 1> by_role_{};
};

host::Batch bind_columns(const CLHSM_BATCH& request, const emulator::Task& task) {
    host::Batch batch{task.operation.get(), request.ulItemCount};
    batch.statuses = array_of(request.pStatuses, request.ulItemCount).data();
    batch.codes = emulator::status_codes(static_cast<Use>(request.operation), task);

    Columns columns(request);
    const host::InputColumn data = columns.input(CLHSM_COLUMN_DATA, "the batch needs a CLHSM_COLUMN_DATA");
    if (request.operation == CKF_VERIFY) {
        batch.inputs = {task.verifying_key ? host::InputColumn::repeating(task.verifying_key->public_value())
                                           : columns.input(CLHSM_COLUMN_PUBLIC_KEY,
                                                           "verifying needs hKey or a CLHSM_COLUMN_PUBLIC_KEY"),
                        data, columns.input(CLHSM_COLUMN_SIGNATURE, "verifying needs a CLHSM_COLUMN_SIGNATURE")};
    } else {
        batch.inputs = {data};
        batch.output = columns.output();
    }
    columns.require_all_taken();
    return batch;
}

CK_RV run(CK_SESSION_HANDLE handle, const CLHSM_BATCH* given) {
    const CK_RV result = with_session(handle, [&](Hsm& hsm, Session& session) {
        const CLHSM_BATCH& request = read_request(given);
        const emulator::Task task = prepare(session, request);
        hsm.engine().run(bind_columns(request, task));
    });
    // CKR_OK is zero, so a caller that overlooks the failure would otherwise read a fresh array as all good.
    const bool has_statuses = given != nullptr && given->ulSize == sizeof *given && given->pStatuses != nullptr &&
                              given->ulItemCount <= CLHSM_BATCH_MAX_ITEMS;
    if (result != CKR_OK && has_statuses)
        std::fill_n(given->pStatuses, given->ulItemCount, static_cast<std::uint32_t>(result));
    return result;
}

CK_RV allocate_buffer(CK_ULONG size, void** output) {
    return with_hsm([&](Hsm& hsm) {
        void*& buffer = required(output);
        require_argument(size >= 1 && size <= max_buffer_size, "a buffer has from 1 byte to 64 GiB");
        buffer = hsm.allocate_buffer(size);
    });
}

CK_RV free_buffer(void* buffer) {
    return with_hsm([&](Hsm& hsm) { hsm.free_buffer(buffer); });
}

CK_RV get_device(CK_SESSION_HANDLE handle, const CLHSM_BATCH* given, CK_UTF8CHAR* name, CK_ULONG* name_size) {
    return with_session(handle, [&](Hsm& hsm, Session& session) {
        const CLHSM_BATCH& request = read_request(given);
        const host::Backend& backend = hsm.engine().choose(*prepare(session, request).operation, request.ulItemCount);
        return give_list(bytes_of(std::string(backend.kind()) + ": " + backend.name()), name, name_size);
    });
}

} // namespace

constexpr CLHSM_BATCH_FUNCTIONS batch_functions{
    {CLHSM_BATCH_VERSION_MAJOR, CLHSM_BATCH_VERSION_MINOR}, run, allocate_buffer, free_buffer, get_device, last_error};

} // namespace clhsm::pkcs11
