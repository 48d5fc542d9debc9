#pragma once

#include "emulator/partition.h"
#include "emulator/single_call.h"

namespace clhsm::emulator {

// One session: its running operations and its search. Threads that share one take turns.
class Session {
public:
    Session(Partition& partition, Caller caller) : partition_(partition), caller_(caller) {}

    Partition& partition() const { return partition_; }
    const Caller& caller() const { return caller_; }
    CK_STATE state() const;

    // Throws CKR_OBJECT_HANDLE_INVALID.
    ObjectPointer object(CK_OBJECT_HANDLE handle) const;
    CK_OBJECT_HANDLE add(Attributes object);
    CK_OBJECT_HANDLE copy(CK_OBJECT_HANDLE handle, const Attributes& changes);

    // A task with its key checked. For verifying in a batch, the key may be left out.
    Task prepare(Use use, const CK_MECHANISM& given, std::optional<CK_OBJECT_HANDLE> key) const;

    void start(Use use, const CK_MECHANISM& given, CK_OBJECT_HANDLE key);
    // Gives `step` the running operation. It ends there, as the standard has it, unless `step` returns true.
    void advance(Use use, const std::function<bool(SingleCall&)>& step);
    // Ends the operations, and the search, that the CKF_ flags name. Returns whether there were any.
    bool cancel(CK_FLAGS which);

    void start_search(const Attributes& wanted);
    std::size_t continue_search(std::span<CK_OBJECT_HANDLE> found);
    void end_search();

private:
    std::vector<CK_OBJECT_HANDLE>& search();

    Partition& partition_;
    Caller caller_;
    std::mutex mutex_;
    std::map<Use, SingleCall> running_;
    std::optional<std::vector<CK_OBJECT_HANDLE>> search_; // what is left, last first
};

} // namespace clhsm::emulator
