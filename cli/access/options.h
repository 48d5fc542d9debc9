// The options that several verbs share.
#pragma once

#include "emulator/store/roles.h"
#include "support/bytes.h"

namespace clhsm::cli {

// Each verb returns one of these, or throws if it could not run.
enum ExitStatus { all_good = 0, some_refused = 1, could_not_run = 2 };

// Which partition, as whom, and where the PINs are.
struct LoginOptions {
    std::string partition;
    emulator::Role role;
    std::string pin_file;
    std::string so_pin_file;
    std::string recovery_key_file;
};

// For verbs that can use a token in any module.
struct TokenOptions : LoginOptions {
    std::string uri;
};

// For verbs that pick objects.
struct PickOptions : LoginOptions {
    std::string label;
    std::optional<Bytes> id;
    std::optional<std::uint8_t> key_id; // of a home-network key
    std::optional<Bytes> ouid;
    std::string object_class;
};

} // namespace clhsm::cli
