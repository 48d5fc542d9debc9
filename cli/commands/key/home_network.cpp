// The verbs that make home-network keys, and print their public halves. Without --hn-id they pass on to those for any
// object.
#include "cli/access/connection.h"
#include "cli/commands/key/key.h"
#include "cli/output/list_filter.h"
#include "support/der.h"
#include "support/text.h"

#include <nlohmann/json.hpp>

namespace clhsm::cli {
namespace {

struct SimKey {
    std::uint8_t id;
    std::uint8_t scheme;
    Bytes value;
};

SimKey for_sim(const client::TokenSession& session, client::HomeNetworkKey key, std::uint8_t id,
               const PublicKeyForm& form) {
    const Bytes value = client::public_value_of(session, key);
    return {id, static_cast<std::uint8_t>(key.profile),
            form.uncompressed ? value : client::short_form(key.profile, value)};
}

// EF SUCI_Calc_Info, TS 31.102 section 4.4.11.8.
std::string calc_info(const std::vector<SimKey>& keys) {
    const auto tagged = [](int tag, ByteView contents) { return der::wrap(static_cast<der::Tag>(tag), {contents}); };
    Bytes schemes;
    Bytes list;
    for (const SimKey& key : keys) {
        append(schemes, Bytes{key.scheme, static_cast<std::uint8_t>(schemes.size() / 2 + 1)});
        append(list, join({tagged(0x80, Bytes{key.id}), tagged(0x81, key.value)}));
    }
    return to_hex(join({tagged(0xa0, schemes), tagged(0xa1, list)})) + "\n";
}

std::string for_pysim(const std::vector<SimKey>& keys) {
    nlohmann::ordered_json schemes;
    nlohmann::ordered_json list;
    for (const SimKey& key : keys) {
        schemes.push_back({{"priority", list.size()}, {"identifier", key.scheme}, {"key_index", list.size() + 1}});
        list.push_back({{"hnet_pubkey_identifier", key.id}, {"hnet_pubkey", to_hex(key.value)}});
    }
    return nlohmann::ordered_json{{"prot_scheme_id_list", schemes}, {"hnet_pubkey_list", list}}.dump() + "\n";
}

// The first key has the highest priority. A SIM's forms leave out the null scheme, so that it never falls back to that.
std::string public_text(const std::vector<SimKey>& keys, const std::string& format) {
    if (format == "calc-info") return calc_info(keys);
    if (format == "pysim") return for_pysim(keys);
    if (format == "ueransim") {
        if (keys.size() > 1) throw std::runtime_error("UERANSIM takes one key");
        return "protectionScheme: " + std::to_string(keys[0].scheme) + "\nhomeNetworkPublicKey: '" +
               to_hex(keys[0].value) + "'\nhomeNetworkPublicKeyId: " + std::to_string(keys[0].id) + "\n";
    }
    std::string lines;
    for (const SimKey& key : keys) lines += to_hex(key.value) + "\n";
    return lines;
}

} // namespace

client::KeyChoices choices_of(const NewKeyOptions& options) {
    if (options.shares_id && options.label.empty())
        throw std::runtime_error("--share-id needs --label, which then tells the keys apart");
    return {options.label, options.shares_id, options.extractable};
}

ExitStatus key_generate(const KeyGenerateOptions& options) {
    if (!options.key_id) return object_generate(options);
    if (!options.profile) throw std::runtime_error("--hn-id needs --profile");
    const client::KeyChoices choices = choices_of(options);
    const client::Module module(client::bundled_module());
    const Connection connection(module, options);
    connection.login();
    const NamingTurn turn;
    const client::HomeNetworkKey key =
        client::generate_key(connection.session(), *options.key_id, *options.profile, choices);
    print(public_text({for_sim(connection.session(), key, *options.key_id, options.form)}, options.form.format));
    return all_good;
}

ExitStatus key_public(const KeyPublicOptions& options) {
    if (options.key_ids.empty()) return object_public(options);
    if (options.ouid) throw std::runtime_error("among keys that share an id, pick one with --label");
    const client::Module module(client::bundled_module());
    const Connection connection(module, options);
    std::vector<SimKey> keys;
    for (const std::uint8_t id : options.key_ids) {
        if (std::ranges::count(keys, id, &SimKey::id) != 0) throw std::runtime_error("--hn-id names a key twice");
        const client::HomeNetworkKey key = connection.public_key(id, options.label, options.key_ids.size() > 1);
        keys.push_back(for_sim(connection.session(), key, id, options.form));
    }
    print(public_text(keys, options.form.format));
    return all_good;
}

} // namespace clhsm::cli
