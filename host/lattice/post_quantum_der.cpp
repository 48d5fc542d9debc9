// Post-quantum keys as PKCS#8 and SubjectPublicKeyInfo (RFC 9881 and its kin). OpenSSL reads the outer structures,
// which it can do for a kind of key that it lacks.
#include "host/error.h"
#include "host/lattice/post_quantum_key.h"
#include "support/der.h"
#include "support/text.h"

#include <openssl/x509.h>

namespace clhsm::host {
namespace {

Bytes algorithm_of(const ParameterSet& set) {
    return der::wrap(der::sequence, {der::wrap(der::object_identifier, {hex(set.identifier)})});
}

const ParameterSet* set_identified_by(const ASN1_OBJECT* object) {
    const std::string identifier = to_hex({OBJ_get0_data(object), OBJ_length(object)});
    for (const ParameterSet& set : parameter_sets) {
        if (set.identifier == identifier) return &set;
    }
    return nullptr;
}

// Each form has a length of its own.
PostQuantumKey::Pointer from_any_form(const ParameterSet& set, ByteView form) {
    const auto from = [&](ByteView seed, ByteView value) { return PostQuantumKey::from_private(set, seed, value); };
    if (set.seed_size == 0 || form.size() == set.private_size) return from({}, form);
    if (form.size() == set.seed_size) return from(form, {});
    if (const auto seed = der::unwrap(der::first_choice, form)) return from(*seed, {});
    if (const auto value = der::unwrap(der::octet_string, form)) {
        if (value->size() != set.private_size + set.public_size) return from({}, *value);
        // The Open Quantum Safe provider puts the public key after it.
        PostQuantumKey::Pointer key = from({}, value->first(set.private_size));
        if (same_bytes(key->public_value(), value->last(set.public_size))) return key;
    }
    if (const auto both = der::unwrap(der::sequence, form); both && both->size() > 2 + set.seed_size + 2) {
        const auto seed = der::unwrap(der::octet_string, both->first(2 + set.seed_size));
        const auto value = der::unwrap(der::octet_string, both->subspan(2 + set.seed_size));
        if (seed && value) return from(*seed, *value);
    }
    throw InvalidKey("the " + std::string(set.name) + " key is damaged, or in no known form");
}

Secret info_around(const ParameterSet& set, ByteView form) {
    return der::wrap<Secret>(der::sequence, {der::wrap(der::integer, {Bytes{0}}), algorithm_of(set),
                                             der::wrap<Secret>(der::octet_string, {form})});
}

} // namespace

PostQuantumKey::Pointer PostQuantumKey::from_private_key_info(ByteView der) {
    const PrivateKeyInfo info = decode_private_key_info(der);
    const ASN1_OBJECT* algorithm = nullptr;
    const std::uint8_t* form = nullptr;
    int size = 0;
    if (!info || PKCS8_pkey_get0(&algorithm, &form, &size, nullptr, info.get()) != 1) return nullptr;
    const ParameterSet* set = set_identified_by(algorithm);
    return set != nullptr ? from_any_form(*set, {form, static_cast<std::size_t>(size)}) : nullptr;
}

PostQuantumKey::Pointer PostQuantumKey::from_public_key_info(ByteView der) {
    const ErrorQueueScope errors;
    const std::uint8_t* end = der.data();
    const Handle<X509_PUBKEY, X509_PUBKEY_free> info(
        der.empty() ? nullptr : d2i_X509_PUBKEY(nullptr, &end, static_cast<long>(der.size())));
    ASN1_OBJECT* algorithm = nullptr;
    const std::uint8_t* value = nullptr;
    int size = 0;
    if (!info || end != der.data() + der.size() ||
        X509_PUBKEY_get0_param(&algorithm, &value, &size, nullptr, info.get()) != 1)
        return nullptr;
    const ParameterSet* set = set_identified_by(algorithm);
    return set != nullptr ? from_public(*set, {value, static_cast<std::size_t>(size)}) : nullptr;
}

Bytes PostQuantumKey::public_key_info() const {
    return der::wrap(der::sequence, {algorithm_of(set()), der::wrap(der::bit_string, {Bytes{0}, public_value()})});
}

// With both the seed and the value, as OpenSSL writes it unless told otherwise.
Secret PostQuantumKey::private_key_info() const {
    const auto octets = [](ByteView bytes) { return der::wrap<Secret>(der::octet_string, {bytes}); };
    const Secret form = set().seed_size == 0 ? to_secret(private_value())
                        : seed().empty()     ? octets(private_value())
                                         : der::wrap<Secret>(der::sequence, {octets(seed()), octets(private_value())});
    return info_around(set(), form);
}

Secret PostQuantumKey::short_private_key_info() const {
    return set().seed_size == 0 || seed().empty()
               ? private_key_info()
               : info_around(set(), der::wrap<Secret>(static_cast<der::Tag>(0x80), {seed()}));
}

} // namespace clhsm::host
