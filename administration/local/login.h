#pragma once

#include "administration/administration.h"

namespace clhsm::admin {

std::unique_ptr<Login> local_login(std::shared_ptr<emulator::Appliance> appliance, emulator::Login login);

} // namespace clhsm::admin
