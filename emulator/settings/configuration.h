// clhsm.toml, which docs/reference/scheduling.md and docs/reference/network-client.md describe.
#pragma once

#include "emulator/settings/client_settings.h"
#include "host/core/settings.h"

namespace clhsm::emulator {

struct Configuration {
    host::EngineLimits limits;
    ClientSettings client;
    std::string syslog; // the socket that new audit entries go to, if any
};

// Throws std::runtime_error with the line and what is wrong there.
Configuration parse_configuration(std::string_view text);

// From the home's clhsm.toml, or the defaults if there is none. CLHSM_SERVER and CLHSM_CLIENT_CERT come before it.
Configuration read_configuration(const std::filesystem::path& home);

} // namespace clhsm::emulator
