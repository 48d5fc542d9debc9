#include "cli/access/token_uri.h"

#include "cli/input/pin.h"
#include "support/text.h"

namespace clhsm::cli {

TokenAddress::TokenAddress(const TokenOptions& options) : uri(options.uri) {
    if (uri.find("pin-value") != std::string::npos)
        throw std::runtime_error("other users can read a PIN in an argument; give pin-source, --pin-file or CLHSM_PIN");
    if (uri.empty()) {
        const CK_SLOT_ID slot = module.emplace(client::bundled_module()).find_token(options.partition).slot;
        uri = "pkcs11:slot-id=" + std::to_string(slot);
        add("module-path", client::bundled_module().string());
    }
    if (options.role == CKU_CRYPTO_USER) add("x-role", "user");
    if (options.role == CKU_LIMITED_CRYPTO_OFFICER) add("x-role", "limited");
}

void TokenAddress::add(std::string_view name, std::string_view value) {
    uri.append(uri.find('?') == std::string::npos ? "?" : "&").append(name).append("=").append(percent_encoded(value));
}

std::optional<Secret> TokenAddress::read_pin(const TokenOptions& options) const {
    if (options.pin_file.empty() && uri.find("pin-source=") != std::string::npos) return std::nullopt;
    return cli::read_pin(user_pin, options.pin_file);
}

} // namespace clhsm::cli
