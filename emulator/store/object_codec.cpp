#include "emulator/store/object_codec.h"

#include "emulator/objects/rules.h"
#include "host/crypto/hash.h"

namespace clhsm::emulator {

// Binding the partition and the id keeps a sealed value from being moved to another object.
Bytes ObjectCodec::context(const ObjectRecord& record) const {
    return join({bytes_of("clhsm object"), serial_, bytes_of_value(record.id), record.clear});
}

// This shows accidents before a login. Only the seal shows forgery.
Bytes ObjectCodec::checksum(const ObjectRecord& record) const {
    return host::Hasher(host::Hash::sha256).update(context(record)).update(record.sealed).finish();
}

ObjectRecord ObjectCodec::encode(std::int64_t id, const Attributes& object) const {
    Attributes clear;
    Attributes sealed;
    for (const auto& [type, value] : object.all())
        (object.flag(CKA_PRIVATE) || is_secret(object, type) ? sealed : clear).set(type, value);

    ObjectRecord record{id, to_bytes(clear.encode()), {}, {}};
    if (!sealed.all().empty()) {
        require(!key_.empty(), CKR_USER_NOT_LOGGED_IN, "storing a private or secret key needs the user's login");
        record.sealed = seal(key_, context(record), sealed.encode());
    }
    record.checksum = checksum(record);
    return record;
}

std::optional<Attributes> ObjectCodec::decode(const ObjectRecord& record) const {
    Attributes object;
    if (record.checksum != checksum(record) || !object.decode(record.clear)) return std::nullopt;
    // Anyone who can write the file can write the clear part, so nothing there may pass for a sealed key.
    if (object.has(CKA_VALUE) || object.flag(CKA_PRIVATE) || (!record.clear.empty() && !object.has(CKA_CLASS)))
        return std::nullopt;
    if (record.sealed.empty() || key_.empty()) return object;

    const auto sealed = unseal(key_, context(record), record.sealed);
    if (!sealed || !object.decode(*sealed)) return std::nullopt;
    return object;
}

} // namespace clhsm::emulator
