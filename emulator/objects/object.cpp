#include "emulator/objects/object.h"

#include "emulator/objects/keys.h"
#include "emulator/objects/rules.h"

namespace clhsm::emulator {

bool Object::is_locked() const { return is_secret(attributes_, CKA_VALUE) && !attributes_.has(CKA_VALUE); }

const std::shared_ptr<const host::EcKey>& Object::ec_key() const {
    const std::lock_guard lock(mutex_);
    if (!ec_key_) ec_key_ = read_ec_key(attributes_);
    return ec_key_;
}

} // namespace clhsm::emulator
