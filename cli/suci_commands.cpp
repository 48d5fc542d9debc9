#include "cli/connection.h"
#include "cli/list_filter.h"

namespace clhsm::cli {
namespace {

ExitStatus filter(InputFile& input, const Transform& transform) {
    return filter_list(input, transform) == 0 ? all_good : some_refused;
}

// Id 0 is the null scheme's (TS 23.003 section 2.2B). But if someone has stored a key there, they expect
// concealment, and must never get a SUPI in the clear.
bool means_null_scheme(const client::Module& module, const Options& options) {
    if (options.key_id.value() != 0) return false;
    const std::vector<client::Token> tokens = module.tokens();
    if (options.partition.empty() && !tokens.front().is_initialized()) return true;
    return client::find_keys(Connection(module, options).session(), CKO_PUBLIC_KEY, 0).empty();
}

} // namespace

ExitStatus suci_decrypt(const Options& options) {
    InputFile input(options.file);
    const client::Module module(client::bundled_module());
    const Connection connection(module, options);
    connection.login();
    return filter(
        input, [&](std::span<const std::string_view> lines) { return client::deconceal(connection.session(), lines); });
}

ExitStatus suci_encrypt(const Options& options) {
    InputFile input(options.file);
    const client::Module module(client::bundled_module());
    client::Concealment how{.key_id = options.key_id.value(),
                            .mnc_digits = options.mnc_digits,
                            .routing_indicator = options.routing_indicator};
    std::optional<Connection> connection;
    if (!means_null_scheme(module, options)) {
        const Connection& opened = connection.emplace(module, options);
        how.session = &opened.session();
        how.public_key = opened.public_key();
    }
    return filter(input, [&](std::span<const std::string_view> lines) { return client::conceal(how, lines); });
}

} // namespace clhsm::cli
