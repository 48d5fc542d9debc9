#pragma once

#include "emulator/objects/attributes.h"
#include "host/crypto/ec_key.h"

#include <mutex>

namespace clhsm::emulator {

// A key and its attributes. It never changes: an edit makes a new one, so running operations need no lock.
class Object {
public:
    explicit Object(Attributes attributes) : attributes_(std::move(attributes)) {}

    const Attributes& attributes() const { return attributes_; }

    // True of a public object whose key material is still sealed, because no user has logged in.
    bool is_locked() const;

    // Built on first use, so that opening a large store stays fast. The object must be an EC key.
    const std::shared_ptr<const host::EcKey>& ec_key() const;

private:
    Attributes attributes_;
    mutable std::mutex mutex_;
    mutable std::shared_ptr<const host::EcKey> ec_key_;
};

using ObjectPointer = std::shared_ptr<const Object>;

} // namespace clhsm::emulator
