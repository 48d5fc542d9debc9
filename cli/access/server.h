#pragma once

#include "administration/remote/administration.h"
#include "cli/access/options.h"

namespace clhsm::cli {

// From the home's clhsm.toml and the environment.
emulator::ClientSettings client_settings();

// It connects at the first verb. The options must outlive it.
std::unique_ptr<admin::RemoteAdministration> open_server(const emulator::ClientSettings& settings,
                                                         const LoginOptions& options);

// A public or private key from a file. The passphrase of an encrypted one is asked for.
emulator::RecoveryKey read_recovery_key_file(const std::string& path, bool needs_private);

} // namespace clhsm::cli
