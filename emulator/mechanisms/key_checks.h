// Whether a key may do what is asked of it.
#pragma once

#include "emulator/mechanisms/mechanism.h"

namespace clhsm::emulator {

// Finds the mechanism and the key, and checks the key's class, type and attributes against the use.
MechanismRequest make_request(Partition& partition, Use use, const GivenMechanism& given,
                              std::optional<CK_OBJECT_HANDLE> key, Workload workload = {});

// For a use that has no step at which to ask for the PIN again.
void require_no_second_login(const MechanismRequest& request);

// A secret key that the mechanism's parameters name, and one that must be a generic secret of this size.
ObjectPointer secondary_key(const MechanismRequest& request, CK_OBJECT_HANDLE handle);
ObjectPointer secondary_secret(const MechanismRequest& request, CK_OBJECT_HANDLE handle, std::size_t size);

} // namespace clhsm::emulator
