// Bringing in home-network keys: one from a file, or all of a core's. The store takes them in one write, which no
// PKCS#11 call offers.
#include "cli/connection.h"
#include "cli/core_configuration.h"
#include "cli/encodings.h"
#include "cli/list_filter.h"
#include "cli/listing.h"
#include "cli/object_session.h"
#include "emulator/key_making.h"
#include "emulator/objects/description.h"
#include "emulator/objects/keys.h"
#include "support/points.h"

#include <iostream>

namespace clhsm::cli {
namespace {

struct Imported {
    Bytes point;
    bool is_new;
};

Attributes attributes_of(const client::Template& object) {
    Attributes attributes;
    for (const CK_ATTRIBUTE& given : object.attributes())
        attributes.set(given.type, {static_cast<const std::uint8_t*>(given.pValue), given.ulValueLen});
    return attributes;
}

// Adds to `missing` the halves that the partition lacks. Throws if the key is none, or its id holds another.
Imported plan_import(const ObjectSession& objects, const CoreKey& given, std::vector<Attributes>& missing) {
    const auto half = [&](CK_OBJECT_CLASS kind) { return client::stored_key(kind, given.key.profile, given.id); };
    const Attributes private_key =
        attributes_of(half(CKO_PRIVATE_KEY).bytes(given.key.is_seed() ? CKA_SEED : CKA_VALUE, given.key.value));
    const auto public_value = [&](const Attributes& key) {
        return client::public_value_in(given.key.profile, key.bytes(CKA_PUBLIC_KEY_INFO));
    };
    Bytes point;
    try {
        point = public_value(emulator::import_object(private_key));
    } catch (const std::runtime_error& error) {
        throw std::runtime_error("cannot import the key with id " + std::to_string(given.id) + ": " + error.what());
    }

    const auto add_if_missing = [&](const Attributes& object) {
        Attributes wanted;
        for (const CK_ATTRIBUTE_TYPE type : {CKA_CLASS, CKA_ID}) wanted.set(type, object.bytes(type));
        bool is_missing = true;
        for (const CK_OBJECT_HANDLE handle : objects.search(wanted)) {
            const Attributes stored = objects.read(handle);
            if (!has_profile(stored)) continue;
            if (public_value(stored) != point) client::throw_taken(given.id);
            is_missing = false;
        }
        if (is_missing) missing.push_back(object);
        return is_missing;
    };
    add_if_missing(attributes_of(client::with_public_value(half(CKO_PUBLIC_KEY), given.key.profile, point)));
    return {point, add_if_missing(private_key)};
}

std::vector<Imported> import_all(const Options& options, const std::vector<CoreKey>& keys) {
    const ObjectSession objects(options);
    const AdministrationLock lock;
    std::vector<Attributes> missing;
    std::vector<Imported> results;
    results.reserve(keys.size());
    for (const CoreKey& key : keys) results.push_back(plan_import(objects, key, missing));
    emulator::create_objects(objects.session(), std::move(missing));
    return results;
}

// The core never reads its PublicKey, so a wrong one stops nothing. But SIMs may have been made from it.
void warn_if_misstated(const CoreKey& key, ByteView point) {
    const Bytes stated = parse_hex(key.stated_public_key).value_or(Bytes());
    if (key.stated_public_key.empty() || same_bytes(stated, point) || stated == compress_point(point)) return;
    std::cerr << "clhsm: warning: the PublicKey of id " << unsigned{key.id}
              << " does not belong to its PrivateKey; SIMs need the one below\n";
}

ExitStatus import_from_core(const Options& options) {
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

ExitStatus key_import(const Options& options) {
    if (!options.core.empty()) return import_from_core(options);
    if (!options.key_id) return object_import(options);
    const auto parse = [&](ByteView contents) { return parse_key_file(contents, options.profile); };
    const CoreKey key{options.key_id.value(), read_key_file(options.file, parse)};
    print(std::string(import_all(options, {key}).front().is_new ? "Imported" : "Already have") + " the profile " +
          client::letter_of(key.key.profile) + " key with id " + std::to_string(key.id) + ".\n");
    return all_good;
}

} // namespace clhsm::cli
