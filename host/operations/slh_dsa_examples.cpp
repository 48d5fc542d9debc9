#include "host/operations/slh_dsa_examples.h"

#include "host/operations/slh_dsa.h"
#include "support/big_endian.h"

namespace clhsm::host {
namespace {

constexpr std::size_t node_size = SlhDsaHashes::n;

const ParameterSet& set_verified_by(const Pipeline& pipeline) {
    return &pipeline == &slh_dsa_pipeline(slh_dsa_128s) ? slh_dsa_128s : slh_dsa_128f;
}

std::unique_ptr<Operation> verifying_for(const ParameterSet& set, const ThrowawaySlhDsaKey& key) {
    return std::make_unique<SlhDsaVerify>(PostQuantumKey::from_public(set, key.public_value()));
}

} // namespace

ThrowawaySlhDsaKey::ThrowawaySlhDsaKey(const ParameterSet& set, ByteView seed)
    : set_(set), public_value_(to_bytes(shake256({seed}, node_size))) {
    SlhDsaHashes hashes(set, public_value_);
    top_ = to_bytes(shake256({public_value_}, hashes.layer_size()));
    leaf_ = hashes.leaf_in(hashes.shape().layers - 1, top_);
    append(public_value_, hashes.xmss_root(leaf_, {}, sign_at_top(hashes, {})));
}

Bytes ThrowawaySlhDsaKey::sign(ByteView prefix, ByteView message) const {
    SlhDsaHashes hashes(set_, ByteView(public_value_).first(node_size));
    Bytes signature = to_bytes(shake256({public_value_, prefix, message}, set_.result_size));
    Bytes digest;
    // It tries values of R until one leads to its leaf.
    for (std::uint32_t attempt = 0; digest.empty() || hashes.leaf_in(leaf_.layer, digest).index != leaf_.index;
         attempt++) {
        std::ranges::copy(big_endian<4>(attempt), signature.begin());
        digest = hashes.digest(ByteView(signature).first(node_size), ByteView(public_value_).last(node_size), prefix,
                               message);
    }
    const Bytes top = sign_at_top(hashes, hashes.root_of(leaf_.layer, digest, signature));
    std::ranges::copy_backward(top, signature.end());
    return signature;
}

Bytes ThrowawaySlhDsaKey::sign_at_top(SlhDsaHashes& hashes, const SlhDsaHashes::Node& message) const {
    Bytes signature = top_;
    const SlhDsaHashes::Digits digits = SlhDsaHashes::digits_of(message);
    for (unsigned number = 0; number < digits.size(); number++) {
        const ByteSpan value = ByteSpan(signature).subspan(number * node_size, node_size);
        std::ranges::copy(hashes.chain(leaf_, number, value, 0, digits[number]), value.begin());
    }
    return signature;
}

// A published signature is too long to list. The tests have other implementations judge this key's signatures.
KnownAnswers slh_dsa_known_answers(const Pipeline& self) {
    const ParameterSet& set = set_verified_by(self);
    const ThrowawaySlhDsaKey key(set, bytes_of(set.name));
    const Bytes prefix(2);
    const Bytes message(100, 'm');
    const Bytes signature = key.sign(prefix, message);
    Bytes changed = signature;
    changed.back() ^= 1;
    return {verifying_for(set, key),
            {{{signature, prefix, message}},
             {{key.sign(prefix, {}), prefix, {}}},
             {{changed, prefix, message}, Status::bad_signature},
             {{signature, prefix, {}}, Status::bad_signature}}};
}

KnownAnswers fresh_slh_dsa_examples(const Pipeline& self, std::size_t count, Keys keys) {
    const ParameterSet& set = set_verified_by(self);
    const ThrowawaySlhDsaKey key(set, example_key(keys, node_size));
    return examples_from(verifying_for(set, key), count, [&](std::size_t number) {
        const Bytes prefix(2);
        const Bytes message = random_example_bytes(number * 69 % 400);
        return std::vector{key.sign(prefix, message), prefix, message};
    });
}

} // namespace clhsm::host
