// Bringing in home-network keys: one from a file, or all of a core's. The store takes them in one write, which no
// PKCS#11 call offers, so for an ordinary client of a server a failure has to be undone.
#include "cli/access/connection.h"
#include "cli/access/objects.h"
#include "cli/access/server.h"
#include "cli/commands/key/key.h"
#include "cli/input/encodings.h"
#include "cli/input/pin.h"
#include "cli/key_files/core_configuration.h"
#include "cli/output/list_filter.h"
#include "cli/output/listing.h"
#include "emulator/objects/description.h"
#include "emulator/objects/keys.h"
#include "support/points.h"

#include <sys/prctl.h>

#include <iostream>

namespace clhsm::cli {
namespace {

struct Imported {
    Bytes point;
    bool is_new;
};

struct StoredHalf {
    Bytes value; // public
    Bytes label;
};
// The partition's home-network keys of one class and id.
using StoredHalves = std::function<std::vector<StoredHalf>(CK_OBJECT_CLASS, const CoreKey&)>;

Bytes public_value(const CoreKey& given, const Attributes& key) {
    return client::public_value_in(given.key.profile, key.bytes(CKA_PUBLIC_KEY_INFO));
}

// Adds to `missing` the halves that the partition lacks. Throws if the key is none, or its id holds another.
Imported plan_import(const StoredHalves& stored, const CoreKey& given, const client::KeyChoices& choices,
                     std::vector<client::Template>& missing) {
    const auto half = [&](CK_OBJECT_CLASS kind) {
        return client::stored_key(kind, given.key.profile, given.id, choices);
    };
    const client::Template private_key =
        half(CKO_PRIVATE_KEY).bytes(given.key.is_seed() ? CKA_SEED : CKA_VALUE, given.key.value);
    Bytes point;
    try {
        point = public_value(given, emulator::import_object(attributes_of(private_key)));
    } catch (const std::runtime_error& error) {
        throw std::runtime_error("cannot import the key with id " + std::to_string(given.id) + ": " + error.what());
    }

    const auto add_if_missing = [&](CK_OBJECT_CLASS kind, const client::Template& object) {
        const std::vector<StoredHalf> others = stored(kind, given);
        if (std::ranges::count(others, point, &StoredHalf::value) != 0) return false;
        for (const StoredHalf& other : others) client::require_room_beside(other.label, given.id, choices);
        missing.push_back(object);
        return true;
    };
    add_if_missing(CKO_PUBLIC_KEY, client::with_public_value(half(CKO_PUBLIC_KEY), given.key.profile, point));
    return {point, add_if_missing(CKO_PRIVATE_KEY, private_key)};
}

std::vector<Imported> plan_all(const StoredHalves& stored, const std::vector<CoreKey>& keys,
                               const client::KeyChoices& choices, std::vector<client::Template>& missing) {
    std::vector<Imported> results;
    results.reserve(keys.size());
    for (const CoreKey& key : keys) results.push_back(plan_import(stored, key, choices, missing));
    return results;
}

std::vector<Imported> import_through_server(const KeyImportOptions& options, const std::vector<CoreKey>& keys) {
    const client::Module module(client::bundled_module());
    const Connection connection(module, options);
    connection.login();
    const client::TokenSession& session = connection.session();
    const auto stored = [&](CK_OBJECT_CLASS kind, const CoreKey& given) {
        std::vector<StoredHalf> values;
        for (const client::HomeNetworkKey& key :
             client::find_keys(session, kind, given.id, client::SigningKeys::included))
            values.push_back({client::public_value_of(session, key), session.read(key.handle, CKA_LABEL)});
        return values;
    };
    std::vector<client::Template> missing;
    std::vector<Imported> results = plan_all(stored, keys, choices_of(options), missing);
    std::vector<CK_OBJECT_HANDLE> made;
    made.reserve(missing.size());
    try {
        for (const client::Template& object : missing) made.push_back(session.create(object));
    } catch (const std::runtime_error&) {
        for (const CK_OBJECT_HANDLE object : made)
            module.check(module->C_DestroyObject(session.handle(), object), "undo a failed import; run it again");
        throw;
    }
    return results;
}

std::vector<Imported> import_all(const KeyImportOptions& options, const std::vector<CoreKey>& keys) {
    if (const emulator::ClientSettings settings = client_settings();
        !settings.servers.empty() && !is_for_administrator(settings))
        return import_through_server(options, keys);
    const Administrator hsm(options);
    const std::unique_ptr<admin::Login> login = hsm.log_in();
    const std::shared_ptr<void> turn = hsm->take_turn();
    const auto stored = [&](CK_OBJECT_CLASS kind, const CoreKey& given) {
        std::vector<StoredHalf> values;
        for (const ListedObject& key : home_network_keys(*login, kind, given.id))
            values.push_back({public_value(given, key.attributes), to_bytes(key.attributes.bytes(CKA_LABEL))});
        return values;
    };
    std::vector<client::Template> missing;
    std::vector<Imported> results = plan_all(stored, keys, choices_of(options), missing);
    std::vector<Attributes> wanted(missing.size());
    std::transform(missing.begin(), missing.end(), wanted.begin(), attributes_of);
    login->create(std::move(wanted));
    return results;
}

// The core never reads its PublicKey, so a wrong one stops nothing. But SIMs may have been made from it.
void warn_if_misstated(const CoreKey& key, ByteView point) {
    const Bytes stated = parse_hex(key.stated_public_key).value_or(Bytes());
    if (key.stated_public_key.empty() || same_bytes(stated, point) || stated == compress_point(point)) return;
    std::cerr << "clhsm: warning: the PublicKey of id " << unsigned{key.id}
              << " does not belong to its PrivateKey; SIMs need the one below\n";
}

ExitStatus import_from_core(const KeyImportOptions& options) {
    std::vector<CoreKey> keys;
    std::vector<Imported> results;
    try {
        keys = read_core_keys(options.core, options.file);
        results = import_all(options, keys);
    } catch (const std::runtime_error& error) {
        throw std::runtime_error(std::string(error.what()) + "; no key was imported");
    }
    std::vector<std::vector<Cell>> rows;
    for (std::size_t i = 0; i < keys.size(); i++) {
        const Bytes& point = results[i].point;
        warn_if_misstated(keys[i], point);
        rows.push_back({std::size_t{keys[i].id}, client::letter_of(keys[i].key.profile),
                        results[i].is_new ? "imported" : "present",
                        to_hex(options.uncompressed ? point : compress_point(point))});
    }
    print_listing({"hn_id", "profile", "state", "public_key"}, rows, options.json);
    return all_good;
}

} // namespace

AskPassphrase key_passphrase_from(const KeyImportOptions& options) {
    return [&options] { return read_pin(key_passphrase, options.passphrase_file); };
}

ExitStatus key_import(const KeyImportOptions& options) {
    prctl(PR_SET_DUMPABLE, 0); // the libraries that parse key files do not wipe their copies
    if (!options.core.empty()) return import_from_core(options);
    if (!options.key_id) return object_import(options);
    const auto parse = [&](ByteView contents) {
        return parse_key_file(contents, options.profile, "--profile", key_passphrase_from(options));
    };
    const CoreKey key{options.key_id.value(), read_key_file(options.file, parse)};
    print(std::string(import_all(options, {key}).front().is_new ? "Imported" : "Already have") + " the profile " +
          client::letter_of(key.key.profile) + " key with id " + std::to_string(key.id) + ".\n");
    return all_good;
}

} // namespace clhsm::cli
