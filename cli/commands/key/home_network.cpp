// The verbs for home-network keys. Without --hn-id they pass on to those for any object.
#include "cli/access/connection.h"
#include "cli/commands/key/key.h"
#include "cli/output/list_filter.h"
#include "cli/output/listing.h"
#include "support/der.h"
#include "support/text.h"

namespace clhsm::cli {
namespace {

std::string public_hex(const client::TokenSession& session, client::HomeNetworkKey key, bool is_uncompressed) {
    const Bytes value = client::public_value_of(session, key);
    return to_hex(is_uncompressed ? value : client::short_form(key.profile, value));
}

// A SIM's forms list this key alone, so that it never falls back to the null scheme.
std::string public_text(const client::TokenSession& session, client::HomeNetworkKey key, std::uint8_t id,
                        const PublicKeyForm& form) {
    const std::string point = public_hex(session, key, form.uncompressed);
    const auto scheme = static_cast<std::uint8_t>(key.profile);
    if (form.format == "ueransim") {
        return "protectionScheme: " + std::to_string(scheme) + "\nhomeNetworkPublicKey: '" + point +
               "'\nhomeNetworkPublicKeyId: " + std::to_string(id) + "\n";
    }
    if (form.format == "pysim") {
        return R"({"prot_scheme_id_list": [{"priority": 0, "identifier": )" + std::to_string(scheme) +
               R"(, "key_index": 1}], "hnet_pubkey_list": [{"hnet_pubkey_identifier": )" + std::to_string(id) +
               R"(, "hnet_pubkey": ")" + point + "\"}]}\n";
    }
    if (form.format == "calc-info") { // EF SUCI_Calc_Info, TS 31.102 section 4.4.11.8
        const auto tagged = [](int tag, std::initializer_list<ByteView> parts) {
            return der::wrap(static_cast<der::Tag>(tag), parts);
        };
        return to_hex(
                   join({Bytes{0xa0, 2, scheme, 1}, tagged(0xa1, {Bytes{0x80, 1, id}, tagged(0x81, {hex(point)})})})) +
               "\n";
    }
    return point + "\n";
}

} // namespace

ExitStatus key_generate(const KeyGenerateOptions& options) {
    if (!options.key_id) return object_generate(options);
    if (!options.profile) throw std::runtime_error("--hn-id needs --profile");
    const client::Module module(client::bundled_module());
    const Connection connection(module, options);
    connection.login();
    const NamingTurn turn;
    const client::HomeNetworkKey key =
        client::generate_key(connection.session(), options.key_id.value(), options.profile.value());
    print(public_text(connection.session(), key, *options.key_id, options.form));
    return all_good;
}

ExitStatus key_public(const KeyPublicOptions& options) {
    if (!options.key_id) return object_public(options);
    const client::Module module(client::bundled_module());
    const Connection connection(module, options);
    print(public_text(connection.session(), connection.public_key(*options.key_id), *options.key_id, options.form));
    return all_good;
}

ExitStatus key_list(const KeyListOptions& options) {
    if (options.all) return object_list(options);
    const client::Module module(client::bundled_module());
    const Connection connection(module, options);
    connection.login();
    const client::TokenSession& session = connection.session();

    std::vector<std::vector<Cell>> rows;
    for (const CK_OBJECT_HANDLE key : session.find(client::Template().number(CKA_CLASS, CKO_PRIVATE_KEY))) {
        const auto profile = client::profile_of_key(session, key);
        const Bytes id = session.read(key, CKA_ID);
        if (!profile || id.size() != 1 || is_signing_key(session, CKO_PRIVATE_KEY, {key, *profile})) continue;
        std::string value = public_hex(session, {key, *profile}, options.uncompressed);
        if (is_quantum_safe(*profile) && !options.json) value.replace(64, std::string::npos, "...");
        rows.push_back({std::size_t{id.front()}, client::letter_of(*profile),
                        std::string(text_of(session.read(key, CKA_LABEL))), value});
    }
    std::sort(rows.begin(), rows.end());
    print_listing({"hn_id", "profile", "label", "public_key"}, rows, options.json);
    return all_good;
}

} // namespace clhsm::cli
