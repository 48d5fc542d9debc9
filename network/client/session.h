// What the client keeps of a session, so that an Init needs no message of its own.
#pragma once

#include "emulator/calls/call.h"
#include "emulator/calls/completion_queue.h"
#include "network/client/mechanism.h"

#include <bit>

namespace clhsm::remote {

using emulator::Use;

// What an Init, or a batch, asks for.
struct Purpose {
    CK_FLAGS use;
    SentMechanism mechanism;
    CK_OBJECT_HANDLE key;
    std::string columns{}; // a batch's roles

    std::string shape() const { return mechanism.shape() + std::string(text_of(bytes_of_value(use))) + columns; }
};

// A one-part call on an asynchronous session.
struct Pending {
    std::string_view function;
    ByteSpan output;
    v1::Reply reply{};
};

// An operation of which no server knows yet.
struct Held {
    std::optional<Purpose> purpose;
    bool is_one_part = false; // its one-part call has been asked for a length
    std::shared_ptr<Pending> pending;
    // Other threads look at this without the session's lock.
    std::atomic<CK_OBJECT_HANDLE> key{CK_INVALID_HANDLE};
    // The last length that an asynchronous call has asked for, and what for.
    std::pair<std::string, std::size_t> known_size;
};

struct RemoteSession {
    RemoteSession(CK_SESSION_HANDLE its_handle, CK_SLOT_ID its_slot, CK_FLAGS its_flags)
        : handle(its_handle), slot(its_slot), flags(its_flags) {}

    // The flags of the uses from encrypting to verifying with recovery are neighbours.
    Held& held_for(Use use) {
        return held.at(static_cast<std::size_t>(std::countr_zero(flag_of(use)) - std::countr_zero(CKF_ENCRYPT)));
    }

    void drop(Held& one) {
        if (one.pending) completions.forget_call(one.pending.get());
        one.purpose.reset();
        one.pending.reset();
        one.is_one_part = false;
        one.key = CK_INVALID_HANDLE;
    }

    const CK_SESSION_HANDLE handle;
    const CK_SLOT_ID slot;
    const CK_FLAGS flags;
    emulator::CompletionQueue completions;

    std::mutex mutex; // for the rest, and held through a call, so threads that share the session take turns
    std::array<Held, 7> held;
    CK_FLAGS running = 0;                                // the uses that may be under way at home
    std::optional<std::vector<CK_OBJECT_HANDLE>> search; // what is left, last first
};

} // namespace clhsm::remote
