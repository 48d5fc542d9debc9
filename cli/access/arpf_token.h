// The ARPF library, logged in to the token that the options name.
#pragma once

#include "clhsm/arpf.h"
#include "cli/access/token_uri.h"
#include "support/handles.h"

namespace clhsm::cli {

// A fault that is not the items' own is thrown as std::runtime_error.
class ArpfToken {
public:
    explicit ArpfToken(const TokenOptions& options);

    // Each that fails gets a size of zero.
    std::vector<clhsm_arpf_key> wrap(const std::string& storage_key, const clhsm_arpf_source* source,
                                     std::span<const clhsm_arpf_key> keys) const;

    struct Answers {
        std::vector<clhsm_arpf_answer> all;
        std::string reason; // of the first that has failed
    };
    // Here a storage key that is unknown or forbidden is the items' fault, since each record names its own.
    Answers answer(const clhsm_arpf_context& context, std::span<const clhsm_arpf_request> requests) const;

private:
    TokenAddress address_;
    Handle<clhsm_arpf, clhsm_arpf_free> arpf_;
};

} // namespace clhsm::cli
