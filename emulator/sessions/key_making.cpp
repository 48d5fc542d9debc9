#include "emulator/sessions/key_making.h"

#include "emulator/mechanisms/key_checks.h"
#include "emulator/mechanisms/parameters.h"
#include "emulator/objects/keys.h"
#include "emulator/objects/post_quantum_keys.h"
#include "emulator/objects/schema.h"
#include "emulator/objects/strict.h"
#include "emulator/secrecy/rules.h"
#include "host/error.h"
#include "support/text.h"

namespace clhsm::emulator {
namespace {

// Completes a template whose key material the mechanism makes. The caller's right to it is checked before that work.
Attributes start_object(Session& session, const Attributes& requested) {
    for (const auto [type, value] : requested) {
        require(type != CKA_VALUE && type != CKA_EC_POINT && type != CKA_MODULUS && !is_secret(requested, type),
                CKR_TEMPLATE_INCONSISTENT, "the mechanism makes the key's value, so the template cannot have one");
    }
    Attributes object = complete_template(requested);
    session.partition().objects().check_may_change(session.caller(), object);
    return object;
}

void apply_template(Attributes& requested, const Attributes& key, CK_ATTRIBUTE_TYPE which) {
    for (const auto [type, value] : key.nested(which)) requested.agree_on(type, value);
}

void set_default(Attributes& requested, CK_ATTRIBUTE_TYPE type, bool value) {
    if (!requested.has(type)) requested.set_flag(type, value);
}

// Some clients say 0 for the whole secret.
std::optional<std::size_t> take_size(Attributes& key) {
    const std::size_t size = key.has(CKA_VALUE_LEN) ? key.number(CKA_VALUE_LEN) : 0;
    require(size <= max_secret_key_size, CKR_ATTRIBUTE_VALUE_INVALID, "a secret key has at most 1,024 bytes");
    key.erase(CKA_VALUE_LEN);
    return size != 0 ? size : fixed_size_of(key.number(CKA_KEY_TYPE));
}

CK_OBJECT_HANDLE add_one(Session& session, Attributes object, std::string_view event, std::uint64_t original = 0) {
    std::vector<Attributes> objects;
    objects.push_back(std::move(object));
    return session.partition().objects().add(session.caller(), std::move(objects), event, original).front();
}

Attributes imported(Session& session, Attributes requested) {
    if (session.partition().is_strict()) prepare_wrapping_templates({&requested});
    return import_object(requested);
}

// Modes with no padding fill a key out with zeros.
std::size_t zero_padded_block(const Mechanism& mechanism) {
    if (mechanism.type == CKM_AES_ECB || mechanism.type == CKM_AES_CBC) return host::aes_block_size;
    return mechanism.type == CKM_DES3_ECB || mechanism.type == CKM_DES3_CBC ? 8 : 1;
}

// The key that a derivation or a KEM makes from `parent`.
Attributes start_secret(Session& session, Attributes requested, const Attributes& parent, CK_ATTRIBUTE_TYPE imposed) {
    apply_template(requested, parent, imposed);
    requested.agree_on(CKA_CLASS, bytes_of_value(CKO_SECRET_KEY));
    if (!requested.has(CKA_KEY_TYPE)) requested.set_number(CKA_KEY_TYPE, CKK_GENERIC_SECRET);
    // Most callers derive a secret in order to read it, and the standard makes a KEM's extractable.
    set_default(requested, CKA_EXTRACTABLE, imposed != CKA_DERIVE_TEMPLATE || !requested.flag(CKA_SENSITIVE));
    if (session.partition().is_strict()) prepare_wrapping_templates({&requested});
    return start_object(session, requested);
}

Attributes start_signing_key(Session& session, Attributes requested, const Attributes& parent) {
    apply_template(requested, parent, CKA_DERIVE_TEMPLATE);
    requested.agree_on(CKA_CLASS, bytes_of_value(CKO_PRIVATE_KEY));
    requested.agree_on(CKA_KEY_TYPE, bytes_of_value(CKK_EC));
    requested.agree_on(CKA_EC_PARAMS, parent.bytes(CKA_EC_PARAMS));
    confine_to_signing(requested);
    return start_object(session, requested);
}

CK_OBJECT_HANDLE add_shared_secret(Session& session, const MechanismRequest& request, Attributes key, ByteView secret) {
    const std::size_t size = take_size(key).value_or(secret.size());
    require(size <= secret.size(), CKR_KEY_SIZE_RANGE, "a shared secret has 32 bytes");
    Secret value = to_secret(secret.first(size));
    set_parity(key.number(CKA_KEY_TYPE), value);
    write_secret_key(key, value);
    admit_derived(request, key);
    return add_one(session, std::move(key), "key-derived");
}

Secret run_whole(Session& session, const MechanismRequest& request, ByteView input) {
    const std::unique_ptr<Call> call = session.make_call(request);
    Secret output(call->final_size(input));
    const Outcome outcome = call->finish(input, output);
    require(outcome.code == CKR_OK, outcome.code, "the key cannot be wrapped or unwrapped with that");
    output.resize(outcome.size);
    return output;
}

void write_private_key(Attributes& object, ByteView encoded) {
    const Shape shape = shape_of(object);
    if (const auto key = host::PostQuantumKey::from_private_key_info(encoded)) return write_key(object, *key);
    const host::Key decoded(host::read_private_key_info(encoded));
    if (shape == ec_private) return write_key(object, *host::EcKey::from_private(decoded));
    require(shape != pq_private && EVP_PKEY_is_a(decoded.handle(), shape == rsa_private   ? "RSA"
                                                                   : shape == dsa_private ? "DSA"
                                                                                          : "DH") == 1,
            CKR_TEMPLATE_INCONSISTENT, "the wrapped key is not of the template's type");
    write_key(object, decoded);
    // It gets all the checks of a key from a template.
    const host::KeyPointer key = read_key(object);
    if (shape == rsa_private) host::check_rsa(*key);
}

// Its caller knows the value, so it is no more trusted than one that is imported.
CK_OBJECT_HANDLE generate_from_password(Session& session, const GivenMechanism& given, Attributes requested) {
    const MechanismRequest request = make_request(session.partition(), Use::generate, given, std::nullopt);
    requested.agree_on(CKA_CLASS, bytes_of_value(CKO_SECRET_KEY));
    if (!requested.has(CKA_KEY_TYPE)) requested.set_number(CKA_KEY_TYPE, CKK_GENERIC_SECRET);
    if (session.partition().is_strict()) prepare_wrapping_templates({&requested});
    Attributes key = start_object(session, requested);
    return KeyUse(request).run_once([&] {
        Secret value = request.mechanism.family->derive(request, take_size(key));
        set_parity(key.number(CKA_KEY_TYPE), value);
        write_secret_key(key, value);
        return add_one(session, std::move(key), "key-derived");
    });
}

} // namespace

CK_OBJECT_HANDLE create_object(Session& session, Attributes requested) {
    return add_one(session, imported(session, std::move(requested)), "object-created");
}

std::vector<CK_OBJECT_HANDLE> create_objects(Session& session, std::vector<Attributes> requested) {
    for (Attributes& object : requested) object = imported(session, std::move(object));
    return session.partition().objects().add(session.caller(), std::move(requested), "object-created");
}

CK_OBJECT_HANDLE copy_object(Session& session, CK_OBJECT_HANDLE original, const Attributes& changes) {
    Partition& partition = session.partition();
    const ObjectPointer source = session.object(original);
    const std::uint64_t stored_original = partition.objects().original_of(original);
    require(!is_locked(source->attributes()), CKR_USER_NOT_LOGGED_IN, "copying a stored key needs a login");
    Attributes copy =
        edit_attributes(source->attributes(), changes, {true, partition.view().may_trust(), partition.is_strict()});
    partition.objects().check_may_change(session.caller(), copy);
    // What becomes of a session object is not logged, so its making must be.
    if (source->attributes().flag(CKA_TOKEN) && has_secrets(copy))
        partition.objects().log("key-copied", source->attributes(), "to=" + to_hex(copy.bytes(CKA_OUID)));
    if (source->attributes().flag(CKA_TOKEN) != copy.flag(CKA_TOKEN)) note_twin(partition, *source);
    return add_one(session, std::move(copy), "object-created", stored_original);
}

std::vector<CK_OBJECT_HANDLE> generate(Session& session, const GivenMechanism& given,
                                       std::vector<Attributes> templates) {
    const bool is_pair = templates.size() == 2;
    const Use use = is_pair ? Use::generate_pair : Use::generate;
    // GnuTLS 3.7 asks for an Edwards pair by the mechanism that signs.
    const bool is_misnamed = is_pair && given.type() == CKM_EDDSA;
    const Mechanism& mechanism = find_mechanism(is_misnamed ? CKM_EC_EDWARDS_KEY_PAIR_GEN : given.type(), use);
    const Family& family = *mechanism.family;
    if (family.derive != nullptr) return {generate_from_password(session, given, std::move(templates.front()))};
    require_no_parameters(given);
    for (Attributes& wanted : templates) {
        const CK_OBJECT_CLASS object_class = !is_pair                        ? family.generated_class
                                             : &wanted == &templates.front() ? CKO_PUBLIC_KEY
                                                                             : CKO_PRIVATE_KEY;
        wanted.agree_on(CKA_CLASS, bytes_of_value(object_class));
        const bool is_for_hmac = &family == &families::generic_keys && wanted.has(CKA_KEY_TYPE) &&
                                 is_generic_secret(wanted.number(CKA_KEY_TYPE));
        if (!is_for_hmac) wanted.agree_on(CKA_KEY_TYPE, bytes_of_value(family.key_types[0]));
    }
    prepare_to_generate(session.partition(), templates);

    std::vector<Attributes> objects;
    objects.reserve(templates.size());
    for (const Attributes& wanted : templates) objects.push_back(start_object(session, wanted));
    return KeyUse(session.partition(), use).run_once([&] {
        try {
            family.generate(objects);
        } catch (const host::InvalidKey& error) {
            throw Error(CKR_ATTRIBUTE_VALUE_INVALID, error.what());
        }
        for (Attributes& object : objects) {
            object.set_flag(CKA_LOCAL, true);
            if (is_key(object)) object.set_number(CKA_KEY_GEN_MECHANISM, mechanism.type);
            if (!has_secrets(object)) continue;
            object.set_flag(CKA_ALWAYS_SENSITIVE, object.flag(CKA_SENSITIVE));
            object.set_flag(CKA_NEVER_EXTRACTABLE, !object.flag(CKA_EXTRACTABLE));
        }
        mark_wrapping_keys(session.partition(), objects);
        return session.partition().objects().add(session.caller(), std::move(objects), "key-generated");
    });
}

CK_OBJECT_HANDLE derive_key(Session& session, const GivenMechanism& given, CK_OBJECT_HANDLE base,
                            Attributes requested) {
    const MechanismRequest request = make_request(session.partition(), Use::derive, given, base);
    require_no_second_login(request);
    const Attributes& parent = request.key->attributes();
    const bool is_secret_key = request.mechanism.family->generated_class == CKO_SECRET_KEY;
    Attributes key = is_secret_key ? start_secret(session, std::move(requested), parent, CKA_DERIVE_TEMPLATE)
                                   : start_signing_key(session, std::move(requested), parent);
    return KeyUse(request).run_once([&] {
        Secret value = request.mechanism.family->derive(request, take_size(key));
        key.set_flag(CKA_ALWAYS_SENSITIVE, parent.flag(CKA_ALWAYS_SENSITIVE) && key.flag(CKA_SENSITIVE));
        key.set_flag(CKA_NEVER_EXTRACTABLE, parent.flag(CKA_NEVER_EXTRACTABLE) && !key.flag(CKA_EXTRACTABLE));
        if (is_secret_key) {
            set_parity(key.number(CKA_KEY_TYPE), value);
            write_secret_key(key, value);
            admit_derived(request, key);
        } else {
            write_key(key, *host::EcKey::from_private(request.key->ec_key()->curve(), value));
        }
        return add_one(session, std::move(key), "key-derived");
    });
}

Encapsulated encapsulate_key(Session& session, const GivenMechanism& given, CK_OBJECT_HANDLE public_key,
                             Attributes requested, ByteSpan ciphertext) {
    const MechanismRequest request = make_request(session.partition(), Use::encapsulate, given, public_key);
    Attributes key = start_secret(session, std::move(requested), request.key->attributes(), CKA_ENCAPSULATE_TEMPLATE);
    const std::size_t size = parameter_set_of(request.key->attributes()).result_size;
    if (size > ciphertext.size()) return {size};
    return KeyUse(request).run_once([&] {
        const Secret both = run_whole(session, request, {});
        const CK_OBJECT_HANDLE made = add_shared_secret(session, request, std::move(key), ByteView(both).subspan(size));
        std::copy_n(both.begin(), size, ciphertext.begin());
        return Encapsulated{size, made};
    });
}

CK_OBJECT_HANDLE decapsulate_key(Session& session, const GivenMechanism& given, CK_OBJECT_HANDLE private_key,
                                 Attributes requested, ByteView ciphertext) {
    const MechanismRequest request = make_request(session.partition(), Use::decapsulate, given, private_key);
    require_no_second_login(request);
    Attributes key = start_secret(session, std::move(requested), request.key->attributes(), CKA_DECAPSULATE_TEMPLATE);
    return KeyUse(request).run_once(
        [&] { return add_shared_secret(session, request, std::move(key), run_whole(session, request, ciphertext)); });
}

CK_OBJECT_HANDLE unwrap_key(Session& session, const GivenMechanism& given, CK_OBJECT_HANDLE unwrapping_key,
                            ByteView wrapped, Attributes requested) {
    const MechanismRequest request = make_request(session.partition(), Use::unwrap, given, unwrapping_key);
    require_no_second_login(request);
    apply_template(requested, request.key->attributes(), CKA_UNWRAP_TEMPLATE);
    require(has_secrets(requested), CKR_TEMPLATE_INCONSISTENT, "only a private or secret key can be unwrapped");
    const bool is_repeatable = admit_unwrapping(request, requested);
    // The standard makes it extractable by default, which must not also make it readable.
    if (!requested.has(CKA_EXTRACTABLE)) set_default(requested, CKA_SENSITIVE, true);
    set_default(requested, CKA_EXTRACTABLE, true);

    Attributes key = start_object(session, requested);
    return KeyUse(request).run_once([&] {
        Secret value = run_whole(session, request, wrapped);
        try {
            if (shape_of(key) == secret_key) {
                const std::size_t size = take_size(key).value_or(value.size());
                require(size <= value.size() && value.size() - size < zero_padded_block(request.mechanism),
                        CKR_TEMPLATE_INCONSISTENT, "the wrapped key does not have the template's length");
                write_secret_key(key, ByteView(value).first(size));
            } else {
                write_private_key(key, value);
            }
        } catch (const host::InvalidKey& error) {
            throw Error(CKR_WRAPPED_KEY_INVALID, error.what());
        }
        if (is_repeatable && shape_of(key) == secret_key) key.set_flag(repeatable_attribute, true);
        note_twin(session.partition(), Object(key));
        return add_one(session, std::move(key), "key-unwrapped");
    });
}

std::size_t wrap_key(Session& session, const GivenMechanism& given, CK_OBJECT_HANDLE wrapping_key, CK_OBJECT_HANDLE key,
                     ByteSpan output) {
    Partition& partition = session.partition();
    const MechanismRequest request = make_request(partition, Use::wrap, given, wrapping_key);
    const ObjectPointer object = partition.objects().find(key);
    if (!object || !is_key(object->attributes())) throw Error(CKR_KEY_HANDLE_INVALID, "there is no such key to wrap");
    const Attributes& wrapper = request.key->attributes();
    const Attributes& target = object->attributes();
    require(partition.role() != CKU_CRYPTO_USER, CKR_USER_NOT_AUTHORIZED, "only the crypto officer wraps keys");
    require(has_secrets(target), CKR_KEY_NOT_WRAPPABLE, "only a private or secret key can be wrapped");
    require(!is_locked(target), CKR_USER_NOT_LOGGED_IN, "a stored key needs a login");
    require(target.flag(CKA_EXTRACTABLE), CKR_KEY_UNEXTRACTABLE, "the key's CKA_EXTRACTABLE is false");
    require(matches(target, wrapper.nested(CKA_WRAP_TEMPLATE)), CKR_KEY_HANDLE_INVALID,
            "the key does not match the wrapping key's CKA_WRAP_TEMPLATE");
    require(wrapper.flag(CKA_TRUSTED) || !target.flag(CKA_WRAP_WITH_TRUSTED), CKR_KEY_NOT_WRAPPABLE,
            "the key may be wrapped only with a trusted one");
    admit_wrapping(request, target);

    Secret value;
    try {
        // RSA has no room for a lattice key's value.
        value = shape_of(target) == secret_key            ? to_secret(target.bytes(CKA_VALUE))
                : wrapper.number(CKA_KEY_TYPE) == CKK_RSA ? object->key()->short_private_key_info()
                                                          : object->key()->private_key_info();
    } catch (const host::InvalidKey& error) {
        throw Error(CKR_KEY_NOT_WRAPPABLE, error.what());
    }
    // Zeros after PKCS#8 do no harm, but after a secret key they would change its length.
    const bool fills_semiblocks = request.mechanism.type == CKM_AES_KEY_WRAP && shape_of(target) != secret_key;
    const std::size_t block = fills_semiblocks ? 8 : zero_padded_block(request.mechanism);
    value.resize((value.size() + block - 1) / block * block);
    const Secret wrapped = run_whole(session, request, value);
    if (wrapped.size() > output.size()) return wrapped.size();
    return KeyUse(request).run_once([&] {
        note_twin(partition, *object);
        if (target.flag(CKA_TOKEN)) {
            partition.objects().log(
                "key-wrapped", target,
                "under=" + to_hex(wrapper.bytes(CKA_OUID)) + (is_readable(target) ? " readable=yes" : ""));
        }
        std::copy(wrapped.begin(), wrapped.end(), output.begin());
        return wrapped.size();
    });
}

} // namespace clhsm::emulator
