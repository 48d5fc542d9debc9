#pragma once

#include "emulator/partition/partition.h"
#include "emulator/sessions/local_operation.h"

namespace clhsm::emulator {

// One session on a partition in this process. Any number of threads may call it at once.
class Session {
public:
    Session(host::Engine& engine, Partition& partition, Caller caller, bool is_asynchronous)
        : engine_(engine), partition_(partition), caller_(caller), is_asynchronous_(is_asynchronous) {}

    Partition& partition() const { return partition_; }
    const Caller& caller() const { return caller_; }
    CK_STATE state() const;
    bool is_asynchronous() const { return is_asynchronous_; }
    CompletionQueue& completions() { return completions_; }
    Operations<LocalOperation>& operations() { return operations_; }

    // These throw CKR_OBJECT_HANDLE_INVALID. The second has its CKA_USAGE_COUNT as of now.
    ObjectPointer object(CK_OBJECT_HANDLE handle) const;
    ObjectPointer object_to_show(CK_OBJECT_HANDLE handle) const;

    std::unique_ptr<Call> make_call(const MechanismRequest& request) const;
    void start(Use use, const GivenMechanism& given, CK_OBJECT_HANDLE key) {
        operations_.start(use, *this, use, given, key);
    }
    // Of the parts that its operations keep.
    std::size_t held_size();
    // C_Login with CKU_CONTEXT_SPECIFIC.
    void confirm_login(ByteView pin);
    void forget_keys() { operations_.end_if(std::mem_fn(&LocalOperation::holds_secret)); }

private:
    host::Engine& engine_;
    Partition& partition_;
    Caller caller_;
    bool is_asynchronous_;
    CompletionQueue completions_;
    Operations<LocalOperation> operations_;
};

} // namespace clhsm::emulator
