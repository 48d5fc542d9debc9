// A mechanism that runs as operations of the compute library, in batches and in single calls alike.
#pragma once

#include "emulator/calls/call.h"
#include "host/crypto/hash.h"
#include "host/engine.h"

#include <functional>

namespace clhsm::emulator {

// Where one of an operation's inputs comes from.
struct TaskInput {
    CK_ULONG role = CLHSM_COLUMN_DATA;
    // What every item has if the caller gives nothing. Without it, a random column is drawn.
    std::optional<Secret> otherwise{};
    bool is_fixed = false; // the caller may give nothing else

    // For inputs that are no caller's.
    static TaskInput fixed(Secret bytes) { return {0, std::move(bytes), true}; }
    static TaskInput drawn() { return {0, std::nullopt, true}; }
};

struct Task {
    std::unique_ptr<host::Operation> operation{};
    std::vector<TaskInput> inputs = std::vector<TaskInput>(1);
    // The data goes through this first. A batch uses `on_message` for the two together, if there is one.
    std::optional<host::Hash> prehash{};
    std::unique_ptr<host::Operation> on_message{};
    // For single calls: an equal operation that has kernels, and the inputs that it is equal for.
    std::unique_ptr<host::Operation> shortcut{};
    std::function<bool(ByteView)> shortcut_applies{};

    std::optional<host::Curve> paced_as{}; // a SUCI on this curve
    CK_RV bad_point = CKR_PUBLIC_KEY_INVALID;

    // What stands in for an input that the caller does not give, if anything can.
    std::optional<host::InputColumn> default_column(std::size_t input) const;
};

// The inputs of a task that verifies under one key.
std::vector<TaskInput> data_and_signature();

// The CK_RV for each status of an item.
host::StatusCodes status_codes(Use use, const Task& task);

// Parts are gathered or hashed, and it then runs as a batch of one, so no plaintext leaves before its MAC has been
// checked.
std::unique_ptr<Call> call_for(Use use, Task task, host::Engine& engine);

} // namespace clhsm::emulator
