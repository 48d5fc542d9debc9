#pragma once

#include "emulator/objects/attributes.h"
#include "host/lattice/post_quantum_key.h"

namespace clhsm::emulator {

// An object's attributes, and what is worked out from them. It never changes: an edit makes a new one, so running
// operations need no lock.
class Object {
public:
    explicit Object(Attributes attributes) : Object(std::make_shared<const Attributes>(std::move(attributes))) {}
    // A token object's attributes are shared among applications.
    explicit Object(std::shared_ptr<const Attributes> attributes) : attributes_(std::move(attributes)) {}
    Object(const Object&) = delete;
    Object& operator=(const Object&) = delete;
    ~Object() { delete made_.load(); }

    const Attributes& attributes() const { return *attributes_; }

    // These are built on first use, so that opening a large store stays fast.
    // For a public or private key.
    const host::KeyPointer& key() const { return made().key; }
    // These are null for a key of another kind.
    host::PostQuantumKey::Pointer post_quantum_key() const {
        return std::dynamic_pointer_cast<const host::PostQuantumKey>(key());
    }
    std::shared_ptr<const host::EcKey> ec_key() const { return std::dynamic_pointer_cast<const host::EcKey>(key()); }
    // For a secret key's contexts.
    Spares& spares() const { return *made().spares; }

    // DutyRegister's last answer for it.
    mutable std::atomic<std::uint64_t> known_duties{0};
    // The ledger of a session key that has one. The ObjectTable sets it before anyone else has the object.
    mutable std::shared_ptr<std::atomic<std::uint64_t>> uses;

private:
    struct Made {
        host::KeyPointer key;
        std::unique_ptr<Spares> spares;
    };

    const Made& made() const;

    std::shared_ptr<const Attributes> attributes_;
    mutable std::atomic<Made*> made_{nullptr};
};

using ObjectPointer = std::shared_ptr<const Object>;

// A token key, with its id in the store.
struct StoredKey {
    ObjectPointer object{};
    std::uint64_t id = 0;
};

} // namespace clhsm::emulator
