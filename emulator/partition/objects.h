#pragma once

#include "emulator/partition/view.h"

namespace clhsm::emulator {

// What a partition needs to know of the session that asks.
struct Caller {
    CK_SESSION_HANDLE session;
    bool can_write;
};

// A partition's objects by one application's handles, and who may change them.
class PartitionObjects {
public:
    explicit PartitionObjects(PartitionView& view) : view_(view) {}

    // Null if there is none that can be seen now.
    ObjectPointer find(CK_OBJECT_HANDLE handle);
    // The same, with where it belongs.
    ObjectTable::Entry find_entry(CK_OBJECT_HANDLE handle);
    // The same, with the token key that it is, or whose end it must not outlast.
    std::pair<ObjectPointer, StoredKey> find_key(CK_OBJECT_HANDLE handle);
    // The same, with its CKA_USAGE_COUNT as of now.
    ObjectPointer find_to_show(CK_OBJECT_HANDLE handle);
    // As of now: a key that another process has changed or destroyed is no longer in them.
    KeyRings& key_rings();
    bool was_issued(CK_OBJECT_HANDLE handle) const { return view_.was_issued(handle); }
    std::vector<CK_OBJECT_HANDLE> search(const Attributes& wanted);
    // Throws if the caller may not make, change or destroy such an object.
    void check_may_change(const Caller& caller, const Attributes& object) const;
    // Adds all of them or none. `event` is what the audit log says of token objects. A session object ends with the
    // token key whose id is `original`.
    std::vector<CK_OBJECT_HANDLE> add(const Caller& caller, std::vector<Attributes> objects, std::string_view event,
                                      std::uint64_t original = 0);
    // The id of the token key whose end a copy of this, or an operation with it, must not outlast. It is 0 unless the
    // partition is served, since the embedded module's caller has the keys in its memory anyway.
    std::uint64_t original_of(CK_OBJECT_HANDLE handle) const;
    void edit(const Caller& caller, CK_OBJECT_HANDLE handle, const Attributes& changes);
    // All of them or none.
    void destroy(const Caller& caller, std::span<const CK_OBJECT_HANDLE> handles);
    void destroy(const Caller& caller, CK_OBJECT_HANDLE handle) { destroy(caller, std::span(&handle, 1)); }
    // Writes an entry for each to the audit log, in one change.
    void log(std::string_view event, std::span<const Attributes* const> objects, std::string_view more = {});
    void log(std::string_view event, const Attributes& object, std::string_view more = {}) {
        log(event, std::array{&object}, more);
    }

private:
    ObjectTable::Entry entry(CK_OBJECT_HANDLE handle) const { return view_.read()->objects.find(handle); }

    PartitionView& view_;
};

} // namespace clhsm::emulator
