#pragma once

#include "emulator/objects/attributes.h"
#include "emulator/store/store.h"

namespace clhsm::emulator {

// Between an object and its record. A private object is sealed whole. A public one stays readable without a login,
// but for any key material, whose seal covers the rest.
class ObjectCodec {
public:
    // `key` is the partition's, or empty while no user is logged in.
    ObjectCodec(ByteView serial, ByteView key) : serial_(serial), key_(key) {}

    ObjectRecord encode(std::int64_t id, const Attributes& object) const;
    // Nothing if the record was changed. Without the key, a private object comes back with no attributes.
    std::optional<Attributes> decode(const ObjectRecord& record) const;

private:
    Bytes context(const ObjectRecord& record) const;
    Bytes checksum(const ObjectRecord& record) const;

    ByteView serial_;
    ByteView key_;
};

} // namespace clhsm::emulator
