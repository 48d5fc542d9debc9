#pragma once

#include "emulator/calls/submission.h"
#include "emulator/mechanisms/mechanism.h"
#include "emulator/partition/partition.h"

namespace clhsm::emulator {

// One session: its running operations and its search. Threads that share one take turns.
class Session {
public:
    struct Running {
        std::unique_ptr<Call> call;
        bool holds_secret = false; // a logout ends it
        bool awaits_login = false; // CKA_ALWAYS_AUTHENTICATE
        bool has_parts = false;
        bool is_one_part = false; // its one-part call has been asked for a length
        // Once its last call has returned CKR_PENDING: that call's name, and its buffer.
        std::shared_ptr<PendingCall> pending{};
        std::string_view pending_in{};
        ByteSpan pending_output{};
        // Its key may get one of these duties while it runs.
        Duties forbidding = 0;
        ObjectPointer key{};
        // On a server it ends with this key, if that is a token key or a copy of one.
        CK_OBJECT_HANDLE ends_with = CK_INVALID_HANDLE;

        // These throw if parts and a one-part call are mixed. The second takes that call's data, or ends the parts.
        ByteView next_part(ByteView part) const;
        ByteView last_part(std::optional<ByteView> whole);
    };

    Session(host::Engine& engine, Partition& partition, Caller caller, bool is_asynchronous)
        : engine_(engine), partition_(partition), caller_(caller), is_asynchronous_(is_asynchronous) {}

    Partition& partition() const { return partition_; }
    const Caller& caller() const { return caller_; }
    CK_STATE state() const;
    bool is_asynchronous() const { return is_asynchronous_; }
    CompletionQueue& completions() { return completions_; }

    // Throws CKR_OBJECT_HANDLE_INVALID.
    ObjectPointer object(CK_OBJECT_HANDLE handle) const;

    std::unique_ptr<Call> make_call(const MechanismRequest& request) const;
    void start(Use use, const CK_MECHANISM& given, std::optional<CK_OBJECT_HANDLE> key);
    // Gives `step` the running operation. It ends there, as the standard has it, unless `step` returns true.
    void advance(Use use, const std::function<bool(Running&)>& step);
    // The CKF_ flags of the operations that are running.
    CK_FLAGS running_uses();
    std::size_t held_size();
    // C_AsyncComplete.
    CK_RV complete(std::string_view function, CK_ASYNC_DATA& result);
    bool is_pending(std::string_view function);
    // C_Login with CKU_CONTEXT_SPECIFIC.
    void confirm_login(ByteView pin);
    // Ends the operations, and the search, that the CKF_ flags name. Returns whether there were any.
    bool cancel(CK_FLAGS which);
    void forget_keys();

    void start_search(const Attributes& wanted);
    std::size_t continue_search(std::span<CK_OBJECT_HANDLE> found);
    void end_search();

private:
    // One place for each use from encrypting to verifying with recovery, whose flags are neighbours.
    static constexpr std::size_t first_bit = std::countr_zero(CKF_ENCRYPT);
    Running& running(Use use) {
        return running_.at(static_cast<std::size_t>(std::countr_zero(flag_of(use))) - first_bit);
    }
    Running* pending_in(std::string_view function);
    std::vector<CK_OBJECT_HANDLE>& search();

    host::Engine& engine_;
    Partition& partition_;
    Caller caller_;
    bool is_asynchronous_;
    CompletionQueue completions_;
    std::mutex mutex_;
    std::array<Running, 7> running_;
    std::optional<std::vector<CK_OBJECT_HANDLE>> search_; // what is left, last first
};

} // namespace clhsm::emulator
