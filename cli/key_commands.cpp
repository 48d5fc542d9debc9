// The verbs for home-network keys. Without --hn-id they pass on to those for any object.
#include "cli/connection.h"
#include "cli/key_file.h"
#include "cli/list_filter.h"
#include "cli/listing.h"
#include "support/points.h"
#include "support/text.h"

namespace clhsm::cli {
namespace {

std::string public_hex(const client::Session& session, CK_OBJECT_HANDLE key, const Options& options) {
    const Bytes point = client::read_point(session, key);
    return to_hex(options.uncompressed ? point : compress_point(point));
}

} // namespace

ExitStatus key_import(const Options& options) {
    if (!options.key_id) return object_import(options);
    const PrivateKey key =
        read_key_file(options.file, [&](ByteView contents) { return parse_key_file(contents, options.profile); });
    const client::Module module(client::bundled_module());
    const Connection connection(module, options);
    connection.login();
    const AdministrationLock lock;
    const bool is_new = client::import_key(connection.session(), options.key_id.value(), key.profile, key.value);
    print(std::string(is_new ? "Imported" : "Already have") + " the profile " + client::letter_of(key.profile) +
          " key with id " + std::to_string(options.key_id.value()) + ".\n");
    return all_good;
}

ExitStatus key_generate(const Options& options) {
    if (!options.key_id) return object_generate(options);
    if (!options.profile) throw std::runtime_error("--hn-id needs --profile");
    const client::Module module(client::bundled_module());
    const Connection connection(module, options);
    connection.login();
    const AdministrationLock lock;
    const client::HomeNetworkKey key =
        client::generate_key(connection.session(), options.key_id.value(), options.profile.value());
    print(public_hex(connection.session(), key.handle, options) + "\n");
    return all_good;
}

ExitStatus key_public(const Options& options) {
    if (!options.key_id) return object_public(options);
    const client::Module module(client::bundled_module());
    const Connection connection(module, options);
    print(public_hex(connection.session(), connection.public_key().handle, options) + "\n");
    return all_good;
}

ExitStatus key_list(const Options& options) {
    if (options.all) return object_list(options);
    const client::Module module(client::bundled_module());
    const Connection connection(module, options);
    connection.login();
    const client::Session& session = connection.session();

    std::vector<std::vector<Cell>> rows;
    for (const CK_OBJECT_HANDLE key : session.find(client::Template().number(CKA_CLASS, CKO_PRIVATE_KEY))) {
        const auto profile = client::profile_of_key(session, key);
        if (!profile) continue;
        const Bytes id = session.read(key, CKA_ID);
        rows.push_back({id.size() == 1 ? Cell(std::size_t{id.front()}) : Cell(), client::letter_of(*profile),
                        std::string(text_of(session.read(key, CKA_LABEL))), public_hex(session, key, options)});
    }
    std::sort(rows.begin(), rows.end());
    print_listing({"hn_id", "profile", "label", "public_key"}, rows, options.json);
    return all_good;
}

} // namespace clhsm::cli
