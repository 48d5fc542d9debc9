// A key that has kept another secret must not be used to give it away. It then has a duty, which belongs to its value:
// to every copy, to whatever is unwrapped or derived with that value, and after the key itself has been destroyed.
#pragma once

#include "emulator/objects/object.h"
#include "emulator/store/login.h"

namespace clhsm::emulator {

// Stored, so their values stay.
enum Duty : unsigned {
    wrapping = 1,           // sensitive keys are wrapped under it
    storage = 2,            // subscribers' keys are
    deriving = 4,           // a hidden key has been derived from it
    deriving_by_cipher = 8, // by encrypting data, or making its MAC
};
using Duties = unsigned;

// Such as "wrapping,storage".
std::string names_of(Duties duties);

// Equal for keys of one value, and for the halves of a pair.
Digest identity_of(const Attributes& key);

// In the store a duty is an object that no caller sees, so it is sealed, backed up and mirrored as keys are.
Attributes duty_record(const Login& login, const Digest& identity, Duties duties);
bool is_duty_record(const Attributes& object);

// The duties that one application knows of. Its partition does the locking.
class DutyRegister {
public:
    // Beside the duties, for a session key that has a twin in the store, or may get one.
    static constexpr Duties has_twin = 16;
    // For one that has a twin, and a duty that the store lacks.
    static constexpr Duties is_unsaved = 32;

    // What this takes from the login outlasts a logout, as a public session key does.
    void unlock(const Login& login);
    void take_record(const Attributes& record);
    void note(const Digest& identity, Duties duties);

    Duties stored(const Digest& identity) const;
    // With those that are only noted.
    Duties of(const Object& key) const;

    // Session keys come and go by the million, and so must the notes on them.
    bool is_untidy() const { return noted_.size() > 2 * tidy_size_ + 1024; }
    void keep_notes_on(const std::vector<Digest>& identities);

private:
    void changed();

    Secret key_;
    std::map<Digest, Duties> stored_; // by a MAC of the identity, against which no one can try a guess
    std::map<Digest, Duties> noted_;
    std::size_t tidy_size_ = 0;
    std::uint64_t version_ = 0;
};

} // namespace clhsm::emulator
