// The verbs of `clhsm`. Each returns its exit status, or throws if it could not run.
#pragma once

#include "clients/suci/identifiers.h"
#include "clients/token/session.h"

#include <optional>

namespace clhsm::cli {

enum ExitStatus { all_good = 0, some_refused = 1, could_not_run = 2 };

// Every verb's options. Each verb is offered only those that it reads.
struct Options {
    std::string partition;
    std::string pin_file;
    std::string so_pin_file;
    std::string label;
    std::string file;
    std::uint8_t key_id = 0;
    std::optional<client::Scheme> profile;
    std::size_t mnc_digits = 0;
    std::string routing_indicator = "0";
    bool uncompressed = false;
    bool json = false;
};

ExitStatus init(const Options& options);
ExitStatus devices(const Options& options);
ExitStatus key_import(const Options& options);
ExitStatus key_generate(const Options& options);
ExitStatus key_public(const Options& options);
ExitStatus key_list(const Options& options);
ExitStatus suci_decrypt(const Options& options);
ExitStatus suci_encrypt(const Options& options);

} // namespace clhsm::cli
