#include "cli/access/connection.h"

#include "cli/input/pin.h"

#include <utility>

namespace clhsm::cli {

Connection::Connection(const client::Module& module, const LoginOptions& options)
    : options_(options), slot_(module.find_token(options.partition).slot), session_(module, slot_) {}

void Connection::login() const {
    if (!std::exchange(is_logged_in_, true))
        session_.login(options_.role.value_or(CKU_CRYPTO_OFFICER), read_pin(user_pin, options_.pin_file));
}

client::HomeNetworkKey Connection::public_key(std::uint8_t key_id, const std::string& label,
                                              bool is_only_for_ties) const {
    const std::string id = std::to_string(key_id) + (label.empty() ? "" : " and the label " + in_quotes(label));
    const auto find = [&](CK_OBJECT_CLASS half) { // those that the SIDF library would use
        std::vector<client::HomeNetworkKey> found =
            client::find_keys(session_, half, key_id, client::SigningKeys::if_they_derive);
        if (!label.empty() && (found.size() > 1 || !is_only_for_ties))
            std::erase_if(found, [&](client::HomeNetworkKey key) {
                return text_of(session_.read(key.handle, CKA_LABEL)) != label;
            });
        return found;
    };
    std::vector<client::HomeNetworkKey> keys = find(CKO_PUBLIC_KEY);
    if (keys.empty()) {
        try {
            login();
        } catch (const std::runtime_error& error) {
            throw std::runtime_error("the partition shows no key with id " + id + " before a login, and " +
                                     error.what());
        }
        keys = find(CKO_PRIVATE_KEY);
        for (client::HomeNetworkKey& key : keys)
            key.handle =
                session_.create(client::with_public_value(client::key_template(CKO_PUBLIC_KEY, key.profile),
                                                          key.profile, client::public_value_of(session_, key)));
    }
    if (keys.empty()) throw std::runtime_error("the partition has no key with id " + id + ", signing keys aside");
    if (keys.size() > 1)
        throw std::runtime_error("the partition has several keys with id " + id + "; pick one with --label");
    return keys.front();
}

} // namespace clhsm::cli
