#include "host/lattice/post_quantum_key.h"

#include "host/crypto/hash.h"
#include "host/error.h"
#include "host/lattice/falcon_key.h"
#include "host/lattice/key_material.h"
#include "opencl/base/contract.h"
#include "support/text.h"

namespace clhsm::host {
namespace {

using Parts = PostQuantumKey::Parts;

void require_size(const ParameterSet& set, const char* what, ByteView given, std::size_t size) {
    if (given.size() == size) return;
    throw InvalidKey(std::string(set.name) + "'s " + what + " has " + with_commas(static_cast<double>(size)) +
                     " bytes, not " + with_commas(static_cast<double>(given.size())));
}

void require_slh_dsa() {
    if (!has_slh_dsa())
        throw InvalidKey("SLH-DSA needs OpenSSL 3.5 or later, but for the public keys of SHA2-128s and SHA2-128f");
}

// FIPS 205 figure 15: the private key ends with the public one.
PostQuantumKey::Pointer slh_dsa_key(const ParameterSet& set, ByteView value) {
    require_slh_dsa();
    const bool is_private = value.size() == set.private_size;
    auto key = std::make_shared<PostQuantumKey>(
        Parts{&set, {}, is_private ? to_secret(value) : Secret(), to_bytes(value.last(set.public_size))},
        KeyBuilder().bytes(is_private ? "priv" : "pub", value).build(set.name));
    const PkeyContext context(
        require(EVP_PKEY_CTX_new_from_pkey(crypto_context(), key->handle(), nullptr), "use a key"));
    if (is_private && EVP_PKEY_pairwise_check(context.get()) != 1)
        throw InvalidKey("the key is damaged: its private and public parts do not match");
    return key;
}

PostQuantumKey::Pointer x_wing_key(ByteView value) {
    const Secret expanded = shake256({value}, 96);
    Parts parts{&x_wing, {}, to_secret(value)};
    parts.ml_kem = PostQuantumKey::from_private(parameter_sets[x_wing.lattice], ByteView(expanded).first(64), {});
    parts.x25519 = EcKey::from_private(Curve::x25519, ByteView(expanded).last(32));
    parts.public_value = join({parts.ml_kem->public_value(), parts.x25519->public_value()});
    return std::make_shared<PostQuantumKey>(std::move(parts));
}

} // namespace

bool has_slh_dsa() {
    static const bool has = [] {
        const ErrorQueueScope errors;
        return PkeyContext(EVP_PKEY_CTX_new_from_name(crypto_context(), slh_dsa_128s.name, nullptr)) != nullptr;
    }();
    return has;
}

PostQuantumKey::Pointer PostQuantumKey::from_private(const ParameterSet& set, ByteView seed, ByteView value) {
    if (set.kind == PostQuantum::falcon) throw InvalidKey("clhsm only verifies Falcon, and takes only its public keys");
    if (!seed.empty() && set.seed_size == 0) throw InvalidKey(std::string(set.name) + " has no seed beside its value");
    if (!seed.empty()) require_size(set, "seed", seed, set.seed_size);
    if (!value.empty() || seed.empty()) require_size(set, "private key", value, set.private_size);
    if (set.kind == PostQuantum::slh_dsa) return slh_dsa_key(set, value);
    if (set.kind == PostQuantum::x_wing) return x_wing_key(value);

    const Secret pair = seed.empty() ? complete_lattice_pair(set, value) : lattice_pair_from_seed(set, seed);
    const ByteView made = ByteView(pair).last(set.private_size);
    if (!value.empty() && !same_secrets(value, made))
        throw InvalidKey(seed.empty() ? "the key is damaged: its parts do not match"
                                      : "the key is damaged: its value is not the one that its seed gives");
    return std::make_shared<PostQuantumKey>(
        Parts{&set, to_secret(seed), to_secret(made), to_bytes(ByteView(pair).first(set.public_size))});
}

PostQuantumKey::Pointer PostQuantumKey::from_public(const ParameterSet& set, ByteView value) {
    require_size(set, "public key", value, set.public_size);
    if (set.kind == PostQuantum::slh_dsa && !has_slh_dsa_kernels(set)) return slh_dsa_key(set, value);
    Parts parts{&set, {}, {}, to_bytes(value)};
    if (set.kind == PostQuantum::falcon) decode_falcon_key(value);
    if (set.kind == PostQuantum::ml_kem) check_encapsulation_key(value);
    if (set.kind == PostQuantum::x_wing) {
        parts.ml_kem = from_public(parameter_sets[set.lattice], value.first(value.size() - scalar_size));
        parts.x25519 = EcKey::from_public(Curve::x25519, value.last(scalar_size));
    }
    return std::make_shared<PostQuantumKey>(std::move(parts));
}

PostQuantumKey::Pointer PostQuantumKey::generate(const ParameterSet& set) {
    Secret drawn(set.seed_size != 0 ? set.seed_size : set.private_size);
    if (set.kind == PostQuantum::slh_dsa) {
        require_slh_dsa();
        EVP_PKEY* made = nullptr;
        require(EVP_PKEY_generate(context_for(set.name, EVP_PKEY_keygen_init).get(), &made), "generate a key");
        std::size_t size = drawn.size();
        require(EVP_PKEY_get_raw_private_key(Pkey(made).get(), drawn.data(), &size), "read a key");
    } else {
        fill_random(drawn);
    }
    return set.seed_size != 0 ? from_private(set, drawn, {}) : from_private(set, {}, drawn);
}

ByteView PostQuantumKey::expanded() const {
    std::call_once(expanding_, [this] {
        if (set().kind == PostQuantum::falcon) {
            expanded_ = to_secret(bytes_of_value(factors_of(decode_falcon_key(public_value()))));
            return;
        }
        const PostQuantumKey& lattice = parts_.ml_kem ? *parts_.ml_kem : *this;
        expanded_ = expand_lattice_key(lattice.set(), lattice.public_value(), lattice.private_value());
        if (!parts_.x25519 || private_value().empty()) return;
        const Secret both = join<Secret>({x25519().ladder_scalar(), x25519().public_value()});
        static_assert(CLHSM_KEY_X25519_SCALAR == 0 && CLHSM_KEY_X25519_POINT == 8);
        std::copy(both.begin(), both.end(), expanded_.begin());
    });
    return expanded_;
}

} // namespace clhsm::host
