// The verbs of `clhsm suci`.
#pragma once

#include "cli/access/options.h"

namespace clhsm::cli {

struct SuciDecryptOptions : TokenOptions {
    std::string file;
    std::size_t mnc_digits = 0;
};
ExitStatus suci_decrypt(const SuciDecryptOptions& options);

struct SuciEncryptOptions : LoginOptions {
    std::string file;
    std::optional<std::uint8_t> key_id;
    std::string label;
    std::size_t mnc_digits = 0;
    std::string routing_indicator = "0";
};
ExitStatus suci_encrypt(const SuciEncryptOptions& options);

} // namespace clhsm::cli
