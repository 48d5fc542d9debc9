#pragma once

#include "emulator/objects/key_rings.h"
#include "emulator/objects/object.h"

#include <functional>
#include <set>
#include <unordered_map>

namespace clhsm::emulator {

// Handles are never used twice in one life of the module.
class HandleSource {
public:
    // For an application that has no session objects: an object's handle is then its id in the store.
    static constexpr CK_ULONG stored_ids = 0;

    explicit HandleSource(CK_ULONG first) : first_(first), next_(std::max<CK_ULONG>(first, 1)) {}

    CK_ULONG next() { return next_++; }
    CK_ULONG next_for(std::uint64_t stored_id) { return first_ == stored_ids ? stored_id : next(); }
    bool has_issued(CK_ULONG handle) const { return handle != CK_INVALID_HANDLE && handle < next_; }
    // Whether it is one that another member issued.
    bool is_inherited(CK_ULONG handle) const { return handle != CK_INVALID_HANDLE && handle < first_; }

private:
    CK_ULONG first_;
    std::atomic<CK_ULONG> next_;
};

// The objects that a partition's sessions can see now, by handle, id and label. The partition does the locking.
class ObjectTable {
public:
    struct Entry {
        ObjectPointer object{};
        std::uint64_t stored_id = 0;                   // for a token object
        CK_SESSION_HANDLE session = CK_INVALID_HANDLE; // for a session object
        std::uint64_t original = 0;                    // the id of a token key, with which this session copy of it ends
    };

    ObjectTable(HandleSource& handles, KeyRings& rings) : handles_(handles), rings_(rings) {}

    // Its object is null if there is none.
    const Entry& find(CK_OBJECT_HANDLE handle) const;
    bool was_issued(CK_OBJECT_HANDLE handle) const { return handles_.has_issued(handle); }
    // CK_INVALID_HANDLE if there is none.
    CK_OBJECT_HANDLE handle_of(std::uint64_t stored_id) const;
    // In the order of their handles.
    std::vector<CK_OBJECT_HANDLE> search(const Attributes& wanted) const;

    void each(const std::function<void(const Attributes&)>& visit) const {
        for (const auto& entry : entries_) visit(entry.second.object->attributes());
    }

    std::size_t session_bytes() const { return session_bytes_; }

    CK_OBJECT_HANDLE add(Entry entry);
    // For a handle that the caller names.
    bool is_free(CK_OBJECT_HANDLE handle) const { return handles_.is_inherited(handle) && !entries_.contains(handle); }
    void put(CK_OBJECT_HANDLE handle, Entry entry);
    void move(CK_OBJECT_HANDLE from, CK_OBJECT_HANDLE to);
    void replace(CK_OBJECT_HANDLE handle, ObjectPointer changed);
    void replace(CK_OBJECT_HANDLE handle, Attributes attributes) {
        replace(handle, std::make_shared<Object>(std::move(attributes)));
    }
    // A token object that is here already keeps its handle.
    void put_stored(std::uint64_t stored_id, ObjectPointer object);
    void remove(CK_OBJECT_HANDLE handle);
    void remove_session(CK_SESSION_HANDLE session);
    void remove_if(const std::function<bool(const Entry&)>& condition);

    // What a logout does: private objects go, and token objects lose their key material.
    void lock();

private:
    // A hash, a session or an id, and a handle.
    using Index = std::set<std::pair<std::size_t, CK_OBJECT_HANDLE>>;

    Entry take(CK_OBJECT_HANDLE handle);
    void index_names(CK_OBJECT_HANDLE handle, const Attributes& object, bool is_present);

    HandleSource& handles_;
    KeyRings& rings_;
    std::unordered_map<CK_OBJECT_HANDLE, Entry> entries_;
    std::unordered_map<std::uint64_t, CK_OBJECT_HANDLE> by_stored_id_;
    Index by_name_;
    Index by_session_;
    Index by_original_;
    std::size_t session_bytes_ = 0;
};

} // namespace clhsm::emulator
