// The state machine of a session's operations and its search (PKCS#11 sections 5.2 and 5.7 to 5.17). The embedded
// module, the server and the server's client all use this one, each with its own kind of operation.
#pragma once

#include "emulator/calls/buffers.h"
#include "emulator/calls/call.h"
#include "emulator/calls/dialect.h"
#include "support/handles.h"

#include <array>
#include <bit>
#include <mutex>
#include <utility>

namespace clhsm::emulator {

// An Update call.
struct PartCall {
    Use use{};
    InputBuffer part;
    std::optional<OutputBuffer> output{}; // for a cipher
    std::optional<Use> other{};           // for a dual function: the operation that gets the plaintext
};

// A one-part call, or a Final one.
struct LastCall {
    Use use;
    std::optional<InputBuffer> whole{};
    std::optional<OutputBuffer> output{}; // unless it verifies
    InputBuffer signature{};
    std::string_view function{}; // its name for C_AsyncComplete. With none, it is never left pending
};

// That call's inputs, once they have been checked.
struct LastPart {
    ByteView data;
    bool is_whole = false;
    ByteView signature;
};

// The flags of the uses from encrypting to verifying with recovery are neighbours.
constexpr std::size_t session_use_count = 7;
constexpr std::size_t place_of(Use use) {
    return static_cast<std::size_t>(std::countr_zero(flag_of(use)) - std::countr_zero(CKF_ENCRYPT));
}

// What does the work between an Init and its end. With no room, a step only gives its output's size. A step that
// returns CKR_BUFFER_TOO_SMALL has done nothing.
template <class T>
concept SessionOperation = requires(T operation, ByteView part, LastPart last, std::optional<ByteSpan> room) {
    operation.check(); // before each step: throws if it may not go on
    { operation.update(part, room) } -> std::same_as<Outcome>;
    operation.digest_key(CK_OBJECT_HANDLE{});
    { operation.finish(last, room) } -> std::same_as<Outcome>;
    { operation.defer(last, *room) } -> std::same_as<bool>;               // false if it must be finished now
    { operation.collect(*room) } -> std::same_as<std::optional<Outcome>>; // nothing while it is pending
    { operation.has_ended() } -> std::same_as<bool>;                      // elsewhere, as at a logout
    operation.abandon(CK_RV{});                                           // when it is cancelled, or has thrown this
};

// Threads that share a session take turns.
template <SessionOperation Operation>
class Operations {
public:
    // The arguments are for the operation's constructor.
    template <class... Arguments>
    void start(Use use, Arguments&&... arguments) {
        const std::lock_guard lock(mutex_);
        Slot& slot = slots_.at(place_of(use));
        require(!slot.operation || slot.operation->has_ended(), CKR_OPERATION_ACTIVE,
                "the session is running such an operation already");
        slot.end();
        slot.operation.emplace(std::forward<Arguments>(arguments)...);
    }

    CK_RV update(const PartCall& call) {
        const std::lock_guard lock(mutex_);
        if (!call.other) return take_part(call.use, call.part, call.output);
        if (!slots_.at(place_of(*call.other)).operation) return CKR_OPERATION_NOT_INITIALIZED;
        // The cipher may overwrite it.
        const Secret plaintext = call.use == Use::encrypt ? to_secret(call.part.checked()) : Secret();
        const CK_RV code = take_part(call.use, call.part, call.output);
        const auto [output, size] = call.output.value();
        if (code != CKR_OK || output == nullptr) return code;
        return take_part(
            *call.other,
            call.use == Use::encrypt ? InputBuffer{plaintext.data(), plaintext.size()} : InputBuffer{output, *size},
            {});
    }

    void digest_key(CK_OBJECT_HANDLE key) {
        const std::lock_guard lock(mutex_);
        advance(Use::digest, [&](Slot& slot, Operation& operation) {
            require_order(operation, !slot.is_one_part, after_one_part);
            operation.digest_key(key);
            slot.has_parts = true;
            return CKR_OK;
        });
    }

    CK_RV finish(const LastCall& call) {
        const std::lock_guard lock(mutex_);
        return advance(call.use, [&](Slot& slot, Operation& operation) {
            const std::optional<ByteSpan> room = call.output ? call.output->checked() : ByteSpan();
            const LastPart last{call.whole.value_or(InputBuffer()).checked(), call.whole.has_value(),
                                call.signature.checked()};
            require_order(operation, last.is_whole || !slot.is_one_part, after_one_part);
            require_order(operation, !last.is_whole || !slot.has_parts,
                          "an operation that has taken parts must end with its Final call");
            slot.is_one_part = last.is_whole;
            if (room && !call.function.empty() && operation.defer(last, *room)) {
                slot.pending_in = call.function;
                slot.pending_output = *room;
                return CKR_PENDING;
            }
            const Outcome outcome = operation.finish(last, room);
            if (call.output) *call.output->size = outcome.size;
            if (room && outcome.code != CKR_BUFFER_TOO_SMALL) slot.end();
            return outcome.code;
        });
    }

    // As if its one-part call had asked for a length.
    void expect_one_part(Use use) {
        const std::lock_guard lock(mutex_);
        slots_.at(place_of(use)).is_one_part = true;
    }

    // C_AsyncComplete.
    CK_RV complete(std::string_view function, CK_ASYNC_DATA* result) {
        const std::lock_guard lock(mutex_);
        Slot* slot = pending_in(function);
        if (slot == nullptr) throw Error(CKR_OPERATION_NOT_INITIALIZED, "no call of that function is pending");
        const auto end = [&](std::size_t size) {
            if (result != nullptr)
                *result = {0, slot->pending_output.data(), size, CK_INVALID_HANDLE, CK_INVALID_HANDLE};
            slot->end();
        };
        std::optional<Outcome> outcome;
        try {
            outcome = slot->operation.value().collect(slot->pending_output);
        } catch (...) {
            end(0);
            throw;
        }
        if (!outcome) return CKR_PENDING;
        end(outcome->size);
        return outcome->code;
    }

    // C_AsyncGetID. A thread of this process has the call, which therefore cannot outlast C_Finalize.
    CK_RV refuse_to_save(std::string_view function) {
        const std::lock_guard lock(mutex_);
        return pending_in(function) != nullptr ? CKR_STATE_UNSAVEABLE : CKR_OPERATION_NOT_INITIALIZED;
    }

    // Ends the operations, and the search, that the CKF_ flags name. Returns whether there were any.
    bool cancel(CK_FLAGS which) {
        const std::lock_guard lock(mutex_);
        bool has_ended = (which & CKF_FIND_OBJECTS) != 0 && std::exchange(search_, std::nullopt).has_value();
        for (std::size_t place = 0; place < slots_.size(); place++) {
            if ((which & CKF_ENCRYPT << place) == 0 || !slots_[place].operation) continue;
            abandon(slots_[place], CKR_FUNCTION_CANCELED);
            has_ended = true;
        }
        return has_ended;
    }

    // The CKF_ flags of the operations that are running.
    CK_FLAGS running_uses() {
        const std::lock_guard lock(mutex_);
        CK_FLAGS uses = 0;
        for (std::size_t place = 0; place < slots_.size(); place++)
            uses |= slots_[place].operation ? CKF_ENCRYPT << place : 0;
        return uses;
    }

    template <class Visit>
    void each(const Visit& visit) {
        end_if([&](Operation& operation) {
            visit(operation);
            return false;
        });
    }

    template <class Condition>
    void end_if(const Condition& condition) {
        const std::lock_guard lock(mutex_);
        for (Slot& slot : slots_) {
            if (slot.operation && condition(*slot.operation)) slot.end();
        }
    }

    // `find` gives all the handles at once.
    template <class Find>
    void start_search(const Dialect& dialect, const Find& find) {
        const std::lock_guard lock(mutex_);
        require(!search_ || dialect.search_ends_last_one, CKR_OPERATION_ACTIVE,
                "the session is running a search already");
        const auto found = find();
        search_.emplace(found.rbegin(), found.rend());
    }

    std::size_t continue_search(std::span<CK_OBJECT_HANDLE> found) {
        const std::lock_guard lock(mutex_);
        std::vector<CK_OBJECT_HANDLE>& left = search();
        const std::size_t count = std::min(found.size(), left.size());
        std::copy_n(left.rbegin(), count, found.begin());
        left.resize(left.size() - count);
        return count;
    }

    void end_search() {
        const std::lock_guard lock(mutex_);
        search();
        search_.reset();
    }

private:
    static constexpr const char* after_one_part = "a one-part call cannot go on in parts";
    static constexpr const char* not_started = "the operation has not been started, or has ended";

    struct Slot {
        std::optional<Operation> operation;
        bool has_parts = false;
        bool is_one_part = false; // its one-part call has been asked for a length
        // Once its last call has returned CKR_PENDING: that call's name, and its buffer.
        std::string_view pending_in;
        ByteSpan pending_output;

        void end() {
            operation.reset();
            has_parts = is_one_part = false;
            pending_in = {};
        }
    };

    static void abandon(Slot& slot, CK_RV why) {
        const ScopeExit end([&] { slot.end(); });
        if (slot.operation) slot.operation->abandon(why);
    }

    static void require_order(Operation& operation, bool holds, const char* reason) {
        if (holds) return;
        require(!operation.has_ended(), CKR_OPERATION_NOT_INITIALIZED, not_started);
        throw Error(CKR_OPERATION_ACTIVE, reason);
    }

    // A step that throws ends the operation, as the standard has it.
    template <class Step>
    CK_RV advance(Use use, const Step& step) {
        Slot& slot = slots_.at(place_of(use));
        require(slot.pending_in.empty(), CKR_OPERATION_ACTIVE, "the operation is pending; call C_AsyncComplete");
        if (!slot.operation) throw Error(CKR_OPERATION_NOT_INITIALIZED, not_started);
        try {
            slot.operation->check();
            return step(slot, *slot.operation);
        } catch (const Error& error) {
            abandon(slot, error.code());
            throw;
        } catch (...) {
            slot.end();
            throw;
        }
    }

    CK_RV take_part(Use use, InputBuffer part, std::optional<OutputBuffer> output) {
        return advance(use, [&](Slot& slot, Operation& operation) {
            const ByteView data = part.checked();
            require_order(operation, !slot.is_one_part, after_one_part);
            const std::optional<ByteSpan> room = output ? output->checked() : ByteSpan();
            const Outcome outcome = operation.update(data, room);
            if (output) *output->size = outcome.size;
            slot.has_parts = slot.has_parts || (room && outcome.code == CKR_OK);
            return outcome.code;
        });
    }

    Slot* pending_in(std::string_view function) {
        const auto found = std::ranges::find(slots_, function, &Slot::pending_in);
        return found != slots_.end() && !function.empty() ? &*found : nullptr;
    }

    std::vector<CK_OBJECT_HANDLE>& search() {
        if (!search_) throw Error(CKR_OPERATION_NOT_INITIALIZED, "no search has been started");
        return *search_;
    }

    std::mutex mutex_; // held through a call
    std::array<Slot, session_use_count> slots_;
    std::optional<std::vector<CK_OBJECT_HANDLE>> search_; // what is left, last first
};

} // namespace clhsm::emulator
