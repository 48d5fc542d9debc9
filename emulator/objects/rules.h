// Which attributes each class of object has, their defaults, and how they may change (PKCS#11 section 4).
#pragma once

#include "emulator/objects/attributes.h"

namespace clhsm::emulator {

// Checks a caller's template for a new object, which must have its CKA_CLASS, and fills in the defaults.
Attributes complete_template(const Attributes& requested);

enum class Edit { set, copy };

// An object's attributes after C_SetAttributeValue or C_CopyObject.
Attributes edit_attributes(Attributes current, const Attributes& changes, Edit edit);

// Whether the attribute is key material, which is sealed on disk.
bool is_secret(const Attributes& object, CK_ATTRIBUTE_TYPE type);

// Whether it is key material that must not leave the module.
bool is_hidden(const Attributes& object, CK_ATTRIBUTE_TYPE type);

// Whether an object has every attribute of a search template. A hidden value matches nothing.
bool matches(const Attributes& object, const Attributes& wanted);

} // namespace clhsm::emulator
