// The batch interface of clhsm/batch.h.
#include "emulator/mechanisms/key_use.h"
#include "emulator/mechanisms/parameters.h"
#include "host/core/tally.h"
#include "host/operations/prehashed.h"
#include "pkcs11/batch_arguments.h"
#include "pkcs11/entry.h"

namespace clhsm::pkcs11::embedded {
namespace {

static_assert(CLHSM_BATCH_MAX_ITEMS == host::max_batch_items);

emulator::Task prepare_as_asked(const Session* session, const CLHSM_BATCH& batch) {
    const CK_MECHANISM& given = required(batch.pMechanism);
    const auto use = static_cast<Use>(batch.operation);
    const emulator::Mechanism& mechanism = emulator::find_mechanism(given.mechanism, use);
    const emulator::Family& family = *mechanism.family;
    emulator::require(family.prepare != nullptr, CKR_MECHANISM_INVALID, "that mechanism does not run in batches");
    if (batch.hKey == CK_INVALID_HANDLE && use != Use::sign && family.prepare_keyless != nullptr) {
        emulator::require_no_parameters(given);
        const auto columns =
            array_of(batch.pColumns, batch.pColumns != nullptr ? std::min(batch.ulColumnCount, last_role) : 0);
        const auto is_curve = [](const CLHSM_COLUMN& column) { return column.role == CLHSM_COLUMN_CURVE; };
        return family.prepare_keyless(mechanism, std::any_of(columns.begin(), columns.end(), is_curve));
    }
    emulator::require(session != nullptr, CKR_SESSION_HANDLE_INVALID, "a batch with a key needs a session");
    const bool has_key = batch.hKey != CK_INVALID_HANDLE || !family.items_name_keys;
    emulator::MechanismRequest request =
        make_request(session->partition(), use, given, has_key ? std::optional(batch.hKey) : std::nullopt);
    request.is_batch = true;
    require_no_second_login(request);
    return family.prepare(request);
}

// Its `on_message` is the whole of an item's work, if its `operation` is not.
emulator::Task prepare(const Session* session, const CLHSM_BATCH& batch) {
    emulator::Task task = prepare_as_asked(session, batch);
    if (task.prehash && !task.on_message) {
        const auto is_data = [](const emulator::TaskInput& input) { return input.role == CLHSM_COLUMN_DATA; };
        const auto column = std::find_if(task.inputs.begin(), task.inputs.end(), is_data) - task.inputs.begin();
        task.on_message = std::make_unique<host::Prehashed>(*task.operation, *task.prehash, column);
    }
    return task;
}

const host::Operation& operation_of(const emulator::Task& task) {
    return task.on_message ? *task.on_message : *task.operation;
}

// The request's columns, each of which must be taken exactly once.
class Columns {
public:
    explicit Columns(const CLHSM_BATCH& request) {
        for (const CLHSM_COLUMN& column : checked_columns(request)) {
            require_argument(std::exchange(by_role_.at(column.role), &column) == nullptr,
                             "two columns have the same role");
        }
    }

    host::InputColumn input(const emulator::TaskInput& wanted, const std::optional<host::InputColumn>& otherwise) {
        if (otherwise && (wanted.is_fixed || by_role_.at(wanted.role) == nullptr)) return *otherwise;
        const CLHSM_COLUMN& column = take(wanted.role);
        return {{column_bytes(column), column.ulStride, column.pOffsets}, column.pLengths};
    }

    host::OutputColumn output() {
        const CLHSM_COLUMN& column = take(CLHSM_COLUMN_RESULT);
        return {{column_bytes(column), column.ulStride, column.pOffsets}, column.pLengths};
    }

    void require_all_taken() const {
        require_argument(std::all_of(by_role_.begin(), by_role_.end(), std::logical_not<>()),
                         "the operation has no use for one of the columns");
    }

private:
    const CLHSM_COLUMN& take(CK_ULONG role) {
        constexpr std::array names{"DATA", "RESULT", "SIGNATURE", "PUBLIC_KEY, or hKey"};
        const CLHSM_COLUMN* column = std::exchange(by_role_.at(role), nullptr);
        if (column == nullptr)
            throw Error(CKR_ARGUMENTS_BAD, std::string("the batch needs a CLHSM_COLUMN_") +
                                               (role == CLHSM_COLUMN_PACKET ? "PACKET" : names.at(role - 1)));
        return *column;
    }

    std::array<const CLHSM_COLUMN*, last_role + 1> by_role_{};
};

host::Batch bind_columns(const CLHSM_BATCH& request, const emulator::Task& task) {
    host::Batch batch{&operation_of(task), request.ulItemCount};
    batch.statuses = array_of(request.pStatuses, request.ulItemCount).data();
    batch.codes = emulator::status_codes(static_cast<Use>(request.operation), task);

    batch.saves_cpu = (request.flags & CLHSM_BATCH_SAVE_CPU) != 0;

    Columns columns(request);
    for (std::size_t i = 0; i < task.inputs.size(); i++)
        batch.inputs.at(i) = columns.input(task.inputs[i], task.default_column(i));
    if (request.operation != CKF_VERIFY) batch.output = columns.output();
    columns.require_all_taken();
    return batch;
}

// A batch that uses no stored key needs no token, so a machine that only verifies needs no partition.
template <class Body>
CK_RV with_session_if_any(CK_SESSION_HANDLE handle, const Body& body) noexcept {
    return with_hsm(
        [&](Hsm& hsm) { return body(hsm, handle != CK_INVALID_HANDLE ? hsm.session(handle).get() : nullptr); });
}

CK_RV run(CK_SESSION_HANDLE handle, const CLHSM_BATCH* given) {
    const CK_RV result = with_session_if_any(handle, [&](Hsm& hsm, Session* session) {
        const CLHSM_BATCH& request = read_request(given);
        const emulator::Task task = prepare(session, request);
        host::Batch batch = bind_columns(request, task);
        if (session == nullptr) return hsm.engine().run(batch);
        host::Tally tally;
        batch.tally = &tally;
        at_pace(session->partition().meter(), task, batch.count, [&] { hsm.engine().run(batch); });
        session->partition().count(request.operation, tally.good_in(batch));
    });
    return fail_items_unless_ok(result, given);
}

CK_RV code_of(const std::exception_ptr& failure) {
    if (!failure) return CKR_OK;
    return guarded([&] { std::rethrow_exception(failure); });
}

CK_RV submit(CK_SESSION_HANDLE handle, const CLHSM_BATCH* given, void* tag) {
    const CK_RV result = with_session(handle, [&](Hsm& hsm, Session& session) {
        const CLHSM_BATCH& request = read_request(given);
        const auto task = std::make_shared<const emulator::Task>(prepare(&session, request));
        const host::Batch batch = bind_columns(request, *task);
        const auto after_run = [&partition = session.partition(), request](const std::exception_ptr& failure) {
            if (fail_items_unless_ok(code_of(failure), &request) == CKR_OK)
                partition.count(request.operation, host::count_with({request.pStatuses, request.ulItemCount}, CKR_OK));
        };
        emulator::submit(hsm.engine(), session.partition().meter(), session.completions(),
                         {task, batch, tag, false, after_run});
    });
    return fail_items_unless_ok(result, given);
}

CK_RV complete(CK_SESSION_HANDLE handle, CLHSM_COMPLETION* output, CK_ULONG room, CK_ULONG* count) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        const std::span<CLHSM_COMPLETION> places = array_of(output, room);
        CK_ULONG& taken = required(count) = 0;
        session.completions().collect(room, [&](const emulator::CompletionQueue::Outcome& outcome) {
            places[taken++] = {outcome.tag, code_of(outcome.failure)};
        });
    });
}

CK_RV get_descriptor(CK_SESSION_HANDLE handle, int* output) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        int& descriptor = required(output);
        descriptor = session.completions().descriptor();
    });
}

CK_RV warm_up(CK_SESSION_HANDLE handle, const CLHSM_BATCH* given) {
    return with_session_if_any(handle, [&](Hsm& hsm, Session* session) {
        hsm.engine().warm_up(operation_of(prepare(session, read_request(given))));
    });
}

CK_RV allocate_buffer(CK_ULONG size, void** output) {
    return with_hsm([&](Hsm& hsm) {
        void*& buffer = required(output);
        check_buffer_size(size);
        buffer = hsm.allocate_buffer(size);
    });
}

CK_RV free_buffer(void* buffer) {
    return with_hsm([&](Hsm& hsm) { hsm.free_buffer(buffer); });
}

CK_RV get_device(CK_SESSION_HANDLE handle, const CLHSM_BATCH* given, CK_UTF8CHAR* name, CK_ULONG* name_size) {
    return with_session_if_any(handle, [&](Hsm& hsm, Session* session) {
        const CLHSM_BATCH& request = read_request(given);
        const std::string devices =
            hsm.engine().describe(operation_of(prepare(session, request)), request.ulItemCount, request.flags != 0);
        return give_list(bytes_of(devices), name, name_size);
    });
}

} // namespace

constexpr CLHSM_BATCH_FUNCTIONS batch_functions{{CLHSM_BATCH_VERSION_MAJOR, CLHSM_BATCH_VERSION_MINOR},
                                                run,
                                                allocate_buffer,
                                                free_buffer,
                                                get_device,
                                                last_error,
                                                submit,
                                                complete,
                                                get_descriptor,
                                                warm_up};

} // namespace clhsm::pkcs11::embedded
