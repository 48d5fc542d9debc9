#pragma once

#include "cli/access/options.h"
#include "clients/token/module.h"

namespace clhsm::cli {

// For the client libraries: the options' --uri, or one for their partition of the bundled module.
struct TokenAddress {
    explicit TokenAddress(const TokenOptions& options);

    // Adds an attribute to the query.
    void add(std::string_view name, std::string_view value);
    // Nothing if the URI says where the PIN is.
    std::optional<Secret> read_pin(const TokenOptions& options) const;

    std::optional<client::Module> module; // kept initialised, since the library would only start it again
    std::string uri;
};

} // namespace clhsm::cli
