#pragma once

#include "administration/administration.h"

namespace clhsm::admin {

// The store must outlive it.
std::unique_ptr<Login> local_login(emulator::Store& store, emulator::Login login);

} // namespace clhsm::admin
