// The batch interface of clhsm/batch.h.
#include "emulator/mechanisms/key_checks.h"
#include "emulator/mechanisms/parameters.h"
#include "host/core/tally.h"
#include "host/operations/prehashed.h"
#include "pkcs11/batch_arguments.h"
#include "pkcs11/embedded/failure.h"
#include "pkcs11/embedded/functions.h"

namespace clhsm::pkcs11::embedded {
namespace {

using emulator::Session;
using emulator::Use;

static_assert(CLHSM_BATCH_MAX_ITEMS == host::max_batch_items);

struct Prepared {
    emulator::Task task;
    std::optional<emulator::KeyUse> key_use; // none without a session
};

Prepared prepare_as_asked(const Session* session, const BatchArgument& argument, std::size_t items) {
    const CLHSM_BATCH& batch = argument.request;
    const emulator::GivenMechanism& given = required(argument.mechanism);
    const auto use = static_cast<Use>(batch.operation);
    const emulator::Mechanism& mechanism = emulator::find_mechanism(given.type(), use);
    const emulator::Family& family = *mechanism.family;
    emulator::require(family.prepare != nullptr, CKR_MECHANISM_INVALID, "that mechanism does not run in batches");
    if (batch.hKey == CK_INVALID_HANDLE && use != Use::sign && family.prepare_keyless != nullptr) {
        emulator::require_no_parameters(given);
        const auto columns =
            array_of(batch.pColumns, batch.pColumns != nullptr ? std::min(batch.ulColumnCount, last_role) : 0);
        const auto is_curve = [](const CLHSM_COLUMN& column) { return column.role == CLHSM_COLUMN_CURVE; };
        return {family.prepare_keyless(mechanism, std::any_of(columns.begin(), columns.end(), is_curve)),
                session != nullptr ? std::optional(emulator::KeyUse(session->partition(), use)) : std::nullopt};
    }
    emulator::require(session != nullptr, CKR_SESSION_HANDLE_INVALID, "a batch with a key needs a session");
    const bool has_key = batch.hKey != CK_INVALID_HANDLE || !family.items_name_keys;
    emulator::MechanismRequest request =
        make_request(session->partition(), use, given, has_key ? std::optional(batch.hKey) : std::nullopt,
                     {items, (batch.flags & CLHSM_BATCH_TRIAL) != 0});
    request.is_batch = true;
    require_no_second_login(request);
    return {family.prepare(request), emulator::KeyUse(request)};
}

// Its task's `on_message` is the whole of an item's work, if its `operation` is not.
Prepared prepare(const Session* session, const BatchArgument& argument, std::size_t items = 0) {
    Prepared prepared = prepare_as_asked(session, argument, items);
    emulator::Task& task = prepared.task;
    if (task.prehash && !task.on_message) {
        const auto is_data = [](const emulator::TaskInput& input) { return input.role == CLHSM_COLUMN_DATA; };
        const auto column = std::find_if(task.inputs.begin(), task.inputs.end(), is_data) - task.inputs.begin();
        task.on_message = std::make_unique<host::Prehashed>(*task.operation, *task.prehash, column);
    }
    return prepared;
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
std::shared_ptr<Session> session_if_any(const Context& context, CK_SESSION_HANDLE handle) {
    return handle != CK_INVALID_HANDLE ? context.hsm.session(handle) : nullptr;
}

CK_RV count_unknown_key(emulator::Partition& partition, const BatchArgument& given) {
    const CLHSM_BATCH& batch = given.request;
    const emulator::GivenMechanism& mechanism = required(given.mechanism);
    require_argument(
        batch.operation == CKF_DECRYPT && mechanism.type() == CKM_CLHSM_SUCI && batch.hKey == CK_INVALID_HANDLE,
        "CLHSM_BATCH_UNKNOWN_KEY is for decrypting with CKM_CLHSM_SUCI, and no key");
    emulator::require(emulator::uses_keys(partition.role()), CKR_USER_NOT_LOGGED_IN, "that needs a login");
    const auto key_id = emulator::read_structure<CK_BYTE>(mechanism);
    std::ranges::fill(array_of(batch.pStatuses, batch.ulItemCount), CKR_KEY_HANDLE_INVALID);
    if (batch.ulItemCount != 0)
        partition.meter().count({0,
                                 {},
                                 key_id,
                                 emulator::UseResult::unknown_id,
                                 0,
                                 batch.ulItemCount,
                                 static_cast<std::uint64_t>(std::time(nullptr))});
    partition.save_counts_if_due();
    return CKR_OK;
}

} // namespace

CK_RV run_batch(const Context& context, CK_SESSION_HANDLE handle, const BatchArgument& given) {
    if ((given.request.flags & CLHSM_BATCH_UNKNOWN_KEY) != 0)
        return count_unknown_key(context.hsm.session(handle)->partition(), given);
    const Prepared prepared = prepare(session_if_any(context, handle).get(), given, given.request.ulItemCount);
    host::Batch batch = bind_columns(given.request, prepared.task);
    if (!prepared.key_use) {
        context.hsm.engine().run(batch);
        return CKR_OK;
    }
    host::Tally tally;
    batch.tally = &tally;
    prepared.key_use->run(batch.count, prepared.task.paced_as, [&] {
        context.hsm.engine().run(batch);
        return emulator::ItemCounts::of(batch);
    });
    return CKR_OK;
}

CK_RV submit_batch(const Context& context, CK_SESSION_HANDLE handle, const BatchArgument& given, void* tag) {
    const std::shared_ptr<Session> session = context.hsm.session(handle);
    Prepared prepared = prepare(session.get(), given, given.request.ulItemCount);
    const auto task = std::make_shared<const emulator::Task>(std::move(prepared.task));
    const auto after_run = [request = given.request, dialect = context.dialect](const std::exception_ptr& failure) {
        fail_items_unless_ok(failure_of(failure, dialect).code, &request);
    };
    emulator::submit(context.hsm.engine(), session->completions(),
                     {task, prepared.key_use.value(), bind_columns(given.request, *task), tag, false, after_run});
    return CKR_OK;
}

CK_RV warm_up(const Context& context, CK_SESSION_HANDLE handle, const BatchArgument& given) {
    context.hsm.engine().warm_up(operation_of(prepare(session_if_any(context, handle).get(), given).task));
    return CKR_OK;
}

std::string describe_devices(const Context& context, CK_SESSION_HANDLE handle, const BatchArgument& given) {
    const Prepared prepared = prepare(session_if_any(context, handle).get(), given);
    return context.hsm.engine().describe(operation_of(prepared.task), given.request.ulItemCount,
                                         (given.request.flags & CLHSM_BATCH_SAVE_CPU) != 0);
}

} // namespace clhsm::pkcs11::embedded
