// A PKCS#11 URI (RFC 7512) that names a module, a token and where its PIN is.
#pragma once

#include "clients/token/module.h"
#include "support/bytes.h"
#include "support/handles.h"

#include <p11-kit/uri.h>

#include <optional>

namespace clhsm::client {

// A URI may hold a PIN, so no error quotes it.
class TokenUri {
public:
    // Throws std::invalid_argument.
    explicit TokenUri(const char* text);

    // Without module-path or module-name, the libclhsm.so beside this library.
    std::filesystem::path module_path() const;
    // The one initialised token that matches.
    Token find_token(const Module& module) const;
    CK_USER_TYPE role() const { return role_; }
    // From pin-source, which is read anew each time, or pin-value, or CLHSM_PIN.
    std::optional<Secret> pin() const;
    // A vendor attribute of the query. Empty if it is absent.
    std::string_view option(const char* name) const;

private:
    Handle<P11KitUri, p11_kit_uri_free> uri_{p11_kit_uri_new()};
    CK_USER_TYPE role_ = CKU_USER;
};

} // namespace clhsm::client
