// Work that goes on after the call that started it has returned.
#pragma once

#include "emulator/calls/completion_queue.h"
#include "emulator/calls/key_use.h"

namespace clhsm::emulator {

struct Submission {
    std::shared_ptr<const Task> task;
    KeyUse key_use;
    host::Batch batch{};
    void* tag = nullptr;
    bool is_call = false;
    // Called on another thread, with what the run threw or with nothing. What it holds lives until then.
    std::function<void(const std::exception_ptr&)> after_run{};
};

// The outcome arrives in the completion queue, no sooner than the partition's pace allows. Throws CKR_CLHSM_BUSY.
void submit(host::Engine& engine, CompletionQueue& completions, Submission submission);

// The last step of an operation on an asynchronous session. It works on copies, so it can be given up at any time.
class PendingCall {
public:
    // Throws CKR_CLHSM_BUSY.
    PendingCall(host::Engine& engine, const KeyUse& key_use, CompletionQueue& completions,
                std::shared_ptr<const Task> task, const host::Batch& single, std::size_t result_size);
    PendingCall(const PendingCall&) = delete;
    PendingCall& operator=(const PendingCall&) = delete;
    ~PendingCall();

    // Nothing until it is done. `output` has room for the size that was given.
    std::optional<Outcome> collect(ByteSpan output);

private:
    struct Copies;

    CompletionQueue& completions_;
    std::shared_ptr<Copies> copies_;
};

} // namespace clhsm::emulator
