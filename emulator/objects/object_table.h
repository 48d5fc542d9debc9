#pragma once

#include "emulator/objects/object.h"

#include <atomic>
#include <functional>

namespace clhsm::emulator {

// Handles are never used twice in one life of the module, and sessions and objects share them.
class HandleSource {
public:
    CK_ULONG next() { return next_++; }

private:
    std::atomic<CK_ULONG> next_{1};
};

// The objects that a partition's sessions can see now, by handle. The partition does the locking.
class ObjectTable {
public:
    struct Entry {
        ObjectPointer object;
        std::int64_t stored_id = 0;                    // for a token object
        CK_SESSION_HANDLE session = CK_INVALID_HANDLE; // for a session object
    };

    explicit ObjectTable(HandleSource& handles) : handles_(handles) {}

    CK_OBJECT_HANDLE add(Entry entry);
    // Null if there is none.
    const Entry* find(CK_OBJECT_HANDLE handle) const;
    std::vector<CK_OBJECT_HANDLE> search(const Attributes& wanted) const;
    void replace(CK_OBJECT_HANDLE handle, Attributes attributes);
    void remove(CK_OBJECT_HANDLE handle) { entries_.erase(handle); }
    void remove_if(const std::function<bool(const Entry&)>& condition);

    // Makes these the token objects. One that was here already keeps its handle.
    void set_token_objects(std::map<std::int64_t, Attributes> stored);
    // What a logout does: private objects go, and token objects lose their key material.
    void lock();

private:
    HandleSource& handles_;
    std::map<CK_OBJECT_HANDLE, Entry> entries_;
};

} // namespace clhsm::emulator
