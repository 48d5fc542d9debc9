// What keeps a sensitive key, and a subscriber's, from coming out. docs/reference/secrecy.md has the rules and their
// reasons. Each function throws where a rule forbids the call.
#pragma once

#include "emulator/mechanisms/mechanism.h"
#include "emulator/secrecy/duties.h"

namespace clhsm::emulator {

// Those with which the request's key may not do what is asked. With none, there is nothing to check.
Duties duties_that_forbid(const MechanismRequest& request);
void require_none_of(Duties forbidding, Partition& partition, const Object& key);

// For the templates of a key or a pair that is to be generated, and then for the keys themselves.
void prepare_to_generate(Partition& partition, std::span<Attributes> templates);
void mark_wrapping_keys(Partition& partition, std::span<Attributes> keys);

void admit_wrapping(const MechanismRequest& request, const Attributes& target);
// Adds what the template must say. Returns whether the key may be one that was wrapped here.
bool admit_unwrapping(const MechanismRequest& request, Attributes& requested);
// For the request's key, which subscribers' keys are or will be wrapped under. It gets its duty.
void admit_storage_key(const MechanismRequest& request);
// For keys that go under that key from `source`, which this mechanism has encrypted them with.
void admit_rewrapping(const MechanismRequest& request, const Object& source, CK_MECHANISM_TYPE mechanism);
// For a finished key that has been derived, or has come from a KEM.
void admit_derived(const MechanismRequest& request, Attributes& key);
// For the template of a private key that is derived from another.
void confine_to_signing(Attributes& requested);
void admit_digest(Partition& partition, const Object& key);
// After a key has been copied, wrapped or unwrapped, so that its duties reach the other one.
void note_twin(Partition& partition, const Object& key);

} // namespace clhsm::emulator
