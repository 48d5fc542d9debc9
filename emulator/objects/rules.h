// The standard's rules for making, changing, reading and finding objects.
#pragma once

#include "emulator/calls/dialect.h"
#include "emulator/objects/attributes.h"

namespace clhsm::emulator {

// An attribute from a caller, with any true flag as CK_TRUE and Luna's older key types as the standard's.
void add_canonical(Attributes& attributes, CK_ATTRIBUTE_TYPE type, ByteView value, const Dialect& dialect);

// Checks a caller's template for a new object, which must have its class and key type, and fills in the defaults.
Attributes complete_template(const Attributes& requested);

struct Edit {
    bool is_copy = false;
    bool is_by_so = false;
    bool is_strict = false;
    bool is_by_limited_officer = false;
};

// An object's attributes after C_SetAttributeValue or C_CopyObject.
Attributes edit_attributes(const Attributes& before, const Attributes& changes, Edit edit);

bool is_key(const Attributes& object);
// True of private and secret keys.
bool has_secrets(const Attributes& object);
// Whether the attribute is key material, which is sealed on disk.
bool is_secret(const Attributes& object, CK_ATTRIBUTE_TYPE type);
// True of a public object whose key material is still sealed, because no one who uses keys has logged in.
bool is_locked(const Attributes& object);
Attributes without_secrets(const Attributes& object);
// Whether these could be the part of an object that is stored with no seal.
bool is_fit_for_the_clear(const Attributes& object);

// True of a private or secret key whose value a caller may ask for.
bool is_readable(const Attributes& object);
// Whether it is key material that must not leave the module.
bool is_hidden(const Attributes& object, CK_ATTRIBUTE_TYPE type);

// Whether an object has every attribute of a search template. A hidden value matches nothing.
bool matches(const Attributes& object, const Attributes& wanted);

} // namespace clhsm::emulator
