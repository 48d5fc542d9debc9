#include "emulator/calls/submission.h"

#include "host/error.h"
#include "support/handles.h"

namespace clhsm::emulator {

void submit(host::Engine& engine, CompletionQueue& completions, Submission submission) {
    const host::Batch batch = submission.batch;
    const auto ticket = completions.expect(submission.tag, submission.is_call);
    bool is_queued = false;
    const ScopeExit unless_queued([&] {
        if (!is_queued) completions.take_back(ticket);
    });
    const KeyUse::Reservation reservation = submission.key_use.reserve_ahead(batch.count, submission.task->paced_as);
    const KeyUse key_use = submission.key_use;
    const auto done = [&completions, ticket, reservation,
                       held = std::move(submission)](const std::exception_ptr& failure) {
        // Once the session is closed, the batch may not have run.
        const std::exception_ptr outcome =
            completions.is_closed() ? std::make_exception_ptr(Error(CKR_SESSION_CLOSED, "the session was closed"))
                                    : failure;
        held.key_use.commit(reservation, outcome ? ItemCounts() : ItemCounts::of(held.batch));
        held.after_run(outcome);
        completions.fulfil(ticket, reservation.due, outcome);
    };
    try {
        engine.submit({batch, done, &completions.is_closed()});
        is_queued = true;
    } catch (const host::Overloaded& error) {
        key_use.release(reservation);
        throw Error(CKR_CLHSM_BUSY, error.what());
    }
}

struct PendingCall::Copies {
    std::array<Secret, host::max_columns> inputs;
    Secret result;
    std::uint32_t size = 0;
    std::uint32_t code = CKR_GENERAL_ERROR;
};

PendingCall::PendingCall(host::Engine& engine, const KeyUse& key_use, CompletionQueue& completions,
                         std::shared_ptr<const Task> task, const host::Batch& single, std::size_t result_size)
    : completions_(completions), copies_(std::make_shared<Copies>()) {
    host::Batch batch = single;
    for (std::size_t column = 0; column < host::max_columns; column++) {
        ByteView& bytes = batch.inputs.at(column).slots.buffer;
        bytes = copies_->inputs.at(column) = to_secret(bytes);
    }
    copies_->result.resize(result_size);
    batch.output = {{copies_->result, result_size}, &copies_->size};
    batch.statuses = &copies_->code;
    submit(engine, completions,
           {std::move(task), key_use, batch, copies_.get(), true, [held = copies_](const std::exception_ptr&) {}});
}

PendingCall::~PendingCall() { completions_.forget_call(copies_.get()); }

std::optional<Outcome> PendingCall::collect(ByteSpan output) {
    const std::optional<CompletionQueue::Outcome> outcome = completions_.collect_call(copies_.get());
    if (!outcome) return std::nullopt;
    if (outcome->failure) std::rethrow_exception(outcome->failure);
    std::copy_n(copies_->result.begin(), copies_->size, output.begin());
    return Outcome{copies_->code, copies_->size};
}

} // namespace clhsm::emulator
