// Keys that wrap and keys that decrypt, which the strict policy keeps apart from their templates on.
#pragma once

#include "emulator/objects/rules.h"

namespace clhsm::emulator {

bool wraps(const Attributes& key);
bool decrypts(const Attributes& key);
bool wraps_and_decrypts(const Attributes& key);

// For the template of a new key, or those of a pair: turns off the defaults that would decrypt, if any of them wraps.
void prepare_wrapping_templates(std::initializer_list<Attributes*> templates);
// Throws CKR_TEMPLATE_INCONSISTENT if a new key, or a pair between them, both wraps and decrypts.
void require_separate_uses(std::span<const Attributes> keys);

// Whether the key may not gain a use.
bool has_fixed_uses(const Attributes& key, Edit edit);

} // namespace clhsm::emulator
