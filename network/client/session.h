#pragma once

#include "emulator/calls/completion_queue.h"
#include "network/client/remote_operation.h"

namespace clhsm::remote {

// What the client keeps of a session, so that an Init needs no message of its own.
struct RemoteSession {
    template <class T>
    using ForEachUse = std::array<T, emulator::session_use_count>;

    RemoteSession(CK_SESSION_HANDLE its_handle, CK_SLOT_ID its_slot, CK_FLAGS its_flags)
        : handle(its_handle), slot(its_slot), flags(its_flags) {}

    const CK_SESSION_HANDLE handle;
    const CK_SLOT_ID slot;
    const CK_FLAGS flags;
    emulator::CompletionQueue completions;
    // Of the operations of which no server knows yet. Other threads look at these without waiting for a call to end.
    ForEachUse<std::atomic<CK_OBJECT_HANDLE>> held_keys{};

    // These two are the operations', and change under their lock.
    CK_FLAGS running_at_home = 0; // as the home last said
    // The last length that an asynchronous call has asked for, and what for.
    ForEachUse<std::pair<std::string, std::size_t>> known_sizes;

    emulator::Operations<RemoteOperation> operations; // last, since they use the rest until they end
};

} // namespace clhsm::remote
