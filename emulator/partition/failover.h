// What lets a client of clhsmd carry its handles from one member to another. Its login travels as a ticket.
#pragma once

#include "emulator/partition/objects.h"

namespace clhsm::emulator {

// Tells any two states of an object apart, and shows none of its secrets.
Digest version_of(const Object& object);

std::uint64_t last_stored_id(PartitionView& view);
// Empty without a login that uses keys. Only the same `owner` can bring it back.
Bytes seal_session_object(const PartitionView& view, const ObjectTable::Entry& entry, ByteView owner);

// These give an object the handle that it had on another member, or do nothing if they cannot.
void adopt_session_object(PartitionView& view, const Caller& caller, CK_OBJECT_HANDLE handle, ByteView sealed,
                          ByteView owner);
// False if another object has that id here.
bool adopt_stored_object(PartitionView& view, CK_OBJECT_HANDLE handle, std::uint64_t stored_id, ByteView ouid);

} // namespace clhsm::emulator
