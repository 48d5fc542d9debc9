#pragma once

#include "cli/commands/commands.h"

namespace clhsm::cli {

// For the client libraries: the options' --uri, or one for their partition of the bundled module.
struct TokenAddress {
    explicit TokenAddress(const Options& options);

    // Adds an attribute to the query.
    void add(std::string_view name, std::string_view value);
    // Nothing if the URI says where the PIN is.
    std::optional<Secret> read_pin(const Options& options) const;

    std::optional<client::Module> module; // kept initialised, since the library would only start it again
    std::string uri;
};

} // namespace clhsm::cli
