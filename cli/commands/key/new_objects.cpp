// The verbs that bring any key in, and that wrap one to take it out.
#include "cli/access/objects.h"
#include "cli/commands/key/key.h"
#include "cli/key_files/key_file.h"
#include "cli/key_files/object_file.h"
#include "cli/output/list_filter.h"
#include "emulator/objects/ec_keys.h"
#include "emulator/objects/post_quantum_keys.h"
#include "emulator/objects/rules.h"
#include "support/text.h"

namespace clhsm::cli {
namespace {

struct KeyType {
    CK_MECHANISM_TYPE generation = 0;
    Attributes attributes; // with the class of the half that is secret
};

KeyType read_type(const std::string& given) {
    std::string word = given;
    std::transform(word.begin(), word.end(), word.begin(), [](unsigned char c) { return std::tolower(c); });
    Attributes key;
    const auto describe = [&](CK_MECHANISM_TYPE generation, CK_OBJECT_CLASS object_class, CK_KEY_TYPE type) {
        key.set_number(CKA_CLASS, object_class);
        key.set_number(CKA_KEY_TYPE, type);
        return KeyType{generation, key};
    };
    std::string_view rest = word;
    const std::string_view family = take_until(rest, '-');
    const std::size_t bits = parse_number(rest).value_or(0);
    if (family == "rsa" && bits > 0) {
        key.set_number(CKA_MODULUS_BITS, bits);
        return describe(CKM_RSA_PKCS_KEY_PAIR_GEN, CKO_PRIVATE_KEY, CKK_RSA);
    }
    if ((family == "aes" || family == "generic") && bits > 0 && bits % 8 == 0) {
        key.set_number(CKA_VALUE_LEN, bits / 8);
        return family == "aes" ? describe(CKM_AES_KEY_GEN, CKO_SECRET_KEY, CKK_AES)
                               : describe(CKM_GENERIC_SECRET_KEY_GEN, CKO_SECRET_KEY, CKK_GENERIC_SECRET);
    }
    if (const host::ParameterSet* set = host::parameter_set_named(word)) {
        if (set->kind == host::PostQuantum::falcon)
            throw std::runtime_error("clhsm only verifies Falcon; give its public key to `clhsm key import`");
        constexpr std::array generation{CKM_ML_KEM_KEY_PAIR_GEN, CKM_ML_DSA_KEY_PAIR_GEN, CKM_CLHSM_XWING_KEY_PAIR_GEN,
                                        CKM_SLH_DSA_KEY_PAIR_GEN};
        key.set_number(CKA_PARAMETER_SET, set->number);
        return describe(generation.at(static_cast<std::size_t>(set->kind)), CKO_PRIVATE_KEY,
                        emulator::key_type_of(*set));
    }
    for (std::size_t index = 0; index < host::all_curves.size(); index++) {
        const auto curve = static_cast<host::Curve>(index);
        const char* nist_name = EC_curve_nid2nist(host::facts_of(curve).nid);
        if (strcasecmp(word.c_str(), name_of(curve)) != 0 &&
            (nist_name == nullptr || strcasecmp(word.c_str(), nist_name) != 0))
            continue;
        key.set(CKA_EC_PARAMS, identifier_of(curve));
        const CK_KEY_TYPE type = emulator::key_type_of(curve);
        return describe(type == CKK_EC           ? CKM_EC_KEY_PAIR_GEN
                        : type == CKK_EC_EDWARDS ? CKM_EC_EDWARDS_KEY_PAIR_GEN
                                                 : CKM_EC_MONTGOMERY_KEY_PAIR_GEN,
                        CKO_PRIVATE_KEY, type);
    }
    throw std::runtime_error(
        "--type takes aes-BITS, generic-BITS, rsa-BITS, a curve such as P-384, ed25519 or brainpoolP256r1, or a "
        "parameter set such as ML-KEM-768 or ML-DSA-87");
}

std::vector<std::string> usual_uses(CK_KEY_TYPE type) {
    if (type == CKK_ML_KEM) return {"encapsulate", "decapsulate"};
    if (type == CKK_AES || type == CKK_CLHSM_XWING) return {"encrypt", "decrypt"};
    if (type == CKK_EC_MONTGOMERY || type == CKK_DH) return {"derive"};
    return {"sign", "verify"};
}

// Adds what the options say of a new token object. It gets only the uses that are named.
Attributes as_new(Attributes object, const NewObjectOptions& options, admin::Login& login) {
    Attributes same_name;
    same_name.set(CKA_CLASS, object.bytes(CKA_CLASS));
    same_name.set(CKA_LABEL, bytes_of(options.label));
    if (!login.objects(same_name).empty())
        throw std::runtime_error("label " + in_quotes(options.label) +
                                 " is taken by another such object, which is left as it is");
    object.set(CKA_LABEL, bytes_of(options.label));
    object.set_flag(CKA_TOKEN, true);
    if (options.id) object.set(CKA_ID, *options.id);
    if (!is_key(object)) return object;

    const auto uses = options.uses.empty() ? usual_uses(object.number(CKA_KEY_TYPE)) : options.uses;
    for (const UseName& use : use_names) object.set_flag(use.flag, std::count(uses.begin(), uses.end(), use.word) > 0);
    if (!has_secrets(object)) return object;
    object.set_flag(CKA_SENSITIVE, true);
    object.set_flag(CKA_EXTRACTABLE, options.extractable);
    object.set_flag(CKA_WRAP_WITH_TRUSTED, options.only_trusted_wrap);
    return object;
}

// Programs pair a key with its certificate by CKA_ID.
Bytes id_for(const Attributes& object, admin::Login& login) {
    Attributes same_key;
    if (const auto info = object.find(CKA_PUBLIC_KEY_INFO)) {
        same_key.set(CKA_PUBLIC_KEY_INFO, *info);
        for (const ListedObject& other : login.objects(same_key)) {
            if (const ByteView id = other.attributes.bytes(CKA_ID); !id.empty()) return to_bytes(id);
        }
    }
    Bytes id(8);
    host::fill_random(id);
    return id;
}

void require_label(const NewObjectOptions& options) {
    if (options.label.empty())
        throw std::runtime_error("give --hn-id for a home-network key, or --label for any other; see --help");
}

std::vector<Attributes> read_objects(const KeyImportOptions& options) {
    if (options.type.empty()) {
        return read_key_file(
            options.file, [&](ByteView contents) { return parse_object_file(contents, key_passphrase_from(options)); });
    }
    Attributes key = read_type(options.type).attributes;
    if (!key.has(CKA_VALUE_LEN)) throw std::runtime_error("--type is for secret keys; any other file shows its own");
    const auto parse = [&](ByteView contents) { return parse_bytes_file(contents, key.number(CKA_VALUE_LEN)); };
    key.set(CKA_VALUE, read_key_file(options.file, parse));
    return {key};
}

ListedObject wrapping_key(admin::Login& login, const std::string& label, CK_ATTRIBUTE_TYPE use) {
    Attributes wanted;
    wanted.set(CKA_LABEL, bytes_of(label));
    wanted.set_flag(use, true);
    const std::vector<ListedObject> found = login.objects(wanted);
    if (found.size() != 1) {
        throw std::runtime_error(std::string(found.empty() ? "no key" : "more than one key") + " with the label " +
                                 in_quotes(label) + " may " + (use == CKA_WRAP ? "wrap" : "unwrap"));
    }
    return found.front();
}

// The public half is not wrapped with it, and is made from the private one.
void unwrap_home_network_key(admin::Login& login, const ListedObject& unwrapping, ByteView wrapped,
                             const NewKeyOptions& options) {
    const std::uint8_t id = options.key_id.value();
    const client::Scheme profile = options.profile.value();
    const client::KeyChoices choices = choices_of(options);
    for (const CK_OBJECT_CLASS half : {CKO_PRIVATE_KEY, CKO_PUBLIC_KEY}) {
        for (const ListedObject& other : home_network_keys(login, half, id))
            client::require_room_beside(other.attributes.bytes(CKA_LABEL), id, choices);
    }
    const Attributes key =
        login.unwrap(unwrapping, wrapped, attributes_of(client::stored_key(CKO_PRIVATE_KEY, profile, id, choices)));
    report("Unwrapped", key);
    const Bytes value = client::public_value_in(profile, key.bytes(CKA_PUBLIC_KEY_INFO));
    login.create({attributes_of(
        client::with_public_value(client::stored_key(CKO_PUBLIC_KEY, profile, id, choices), profile, value))});
}

} // namespace

ExitStatus object_generate(const NewObjectOptions& options) {
    require_label(options);
    KeyType type = read_type(options.type);
    const Administrator hsm(options);
    const std::unique_ptr<admin::Login> login = hsm.log_in();
    const std::shared_ptr<void> turn = hsm->take_turn();
    type.attributes.set(CKA_ID, id_for(type.attributes, *login));
    std::vector templates{as_new(type.attributes, options, *login)};
    if (type.attributes.number(CKA_CLASS) == CKO_PRIVATE_KEY) {
        type.attributes.set_number(CKA_CLASS, CKO_PUBLIC_KEY);
        templates.insert(templates.begin(), as_new(type.attributes, options, *login));
    }
    for (const Attributes& key : login->generate(type.generation, std::move(templates))) report("Generated", key);
    return all_good;
}

ExitStatus object_import(const KeyImportOptions& options) {
    require_label(options);
    std::vector<Attributes> given = read_objects(options);
    const Administrator hsm(options);
    const std::unique_ptr<admin::Login> login = hsm.log_in();
    const std::shared_ptr<void> turn = hsm->take_turn();
    const Bytes id = id_for(given.front(), *login);
    std::vector<Attributes> wanted;
    for (std::size_t place = 0; place < given.size(); place++) {
        Attributes& object = given[place];
        if (place < 2) {
            object.set(CKA_ID, id);
            wanted.push_back(as_new(object, options, *login));
        } else if (login->objects(object).empty()) { // other keys may have the same issuers
            object.set(CKA_ID, id_for(object, *login));
            object.set(CKA_LABEL, bytes_of(options.label + " issuer " + std::to_string(place - 1)));
            object.set_flag(CKA_TOKEN, true);
            wanted.push_back(object);
        }
    }
    for (const Attributes& object : login->create(std::move(wanted))) report("Imported", object);
    return all_good;
}

ExitStatus object_wrap(const KeyWrapOptions& options) {
    const admin::ObjectFilter filter = filter_of(options);
    const Administrator hsm(options);
    const std::unique_ptr<admin::Login> login = hsm.log_in();
    std::vector<ListedObject> keys = picked(*login, filter);
    std::erase_if(keys, [](const ListedObject& object) { return !has_secrets(object.attributes); });
    if (keys.size() != 1)
        throw std::runtime_error(keys.empty() ? "only a private or secret key can be wrapped"
                                              : "several keys match; pick one with --ouid");
    print(to_hex(login->wrap(wrapping_key(*login, options.wrapping_label, CKA_WRAP), keys.front())) + "\n");
    return all_good;
}

ExitStatus object_unwrap(const KeyUnwrapOptions& options) {
    if (options.key_id ? !options.profile : options.label.empty() || options.type.empty())
        throw std::runtime_error(
            "give --hn-id and --profile for a home-network key, or --label and --type for any other");
    Attributes key = options.key_id ? Attributes() : read_type(options.type).attributes;
    const Secret wrapped =
        read_key_file(options.file, [](ByteView contents) { return parse_bytes_file(contents, std::nullopt); });
    const Administrator hsm(options);
    const std::unique_ptr<admin::Login> login = hsm.log_in();
    const ListedObject unwrapping = wrapping_key(*login, options.wrapping_label, CKA_UNWRAP);
    const std::shared_ptr<void> turn = hsm->take_turn();
    if (options.key_id) {
        unwrap_home_network_key(*login, unwrapping, wrapped, options);
    } else {
        key.set(CKA_ID, id_for(key, *login));
        report("Unwrapped", login->unwrap(unwrapping, wrapped, as_new(key, options, *login)));
    }
    return all_good;
}

} // namespace clhsm::cli
