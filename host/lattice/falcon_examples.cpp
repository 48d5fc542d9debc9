#include "host/lattice/falcon_examples.h"

#include "host/crypto/hash.h"
#include "host/lattice/falcon.h"
#include "support/text.h"

namespace clhsm::host {
namespace {

// The first known answer of Falcon's submission to NIST, round 3, with the signature taken out of its signed message.
constexpr std::string_view published_message = "d81c4d8d734fcbfbeade3d3f8a039faa2a2c9957e835ad55b22e75bf57bb556ac8";
constexpr std::string_view published_key =
    "096ba86cb658a8f445c9a5e4c28374bec879c8655f68526923240918074d0147c03162e4a49200648c652803c6fd7509ae9aa799d6310d0b"
    "d42724e0635920186207000767ca5a8546b1755308c304b84fc93b069e265985b398d6b834698287ff829aa820f17a7f4226ab21f601ebd7"
    "175226bab256d8888f009032566d6383d68457ea155a94301870d589c678ed304259e9d37b193bc2a7ccbcbec51d69158c44073aec979263"
    "0253318bc954dbf50d15028290dc2d309c7b7b02a6823744d463da17749595cb77e6d16d20d1b4c3aad89d320ebe5a672bb96d6cd5c1efec"
    "8b811200cbb062e473352540eddef8af9499f8cdd1dc7c6873f0c7a6bcb7097560271f946849b7f373640bb69ca9b518aa380a6eb0a7275e"
    "e84e9c221aed88f5bfbaf43a3ede8e6aa42558104faf800e018441930376c6f6e751569971f47adbca5ca00c801988f317a18722a2929892"
    "5ea154dbc9024e120524a2d41dc0f18fd8d909f6c50977404e201767078ba9a1f9e40a8b2ba9c01b7da3a0b73a4c2a6b4f518bbee3455d0a"
    "f2204ddc031c805c72ccb647940b1e6794d859aaebcea0deb581d61b9248bd9697b5cb974a8176e8f910469cae0ab4ed92d2aee9f7eb5029"
    "6daf8057476305c1189d1d9840a0944f0447fb81e511420e67891b98fa6c257034d5a063437d379177ce8d3fa6eaf12e2dbb7eb8e4984816"
    "12b1929617da5fb45e4cdf893927d8ba842aa861d9c50471c6d0c6df7e2bb26465a0eb6a3a709de792aafaaf922aa95dd5920b72b4b8856c"
    "6e632860b10f5cc08450003671af388961872b466400adb815ba81ea794945d19a100622a6ca0d41c4ea620c21dc125119e372418f04402d"
    "9fa7180f7bc89afa54f8082244a42f46e5b5abce87b50a7d6febe8d7bbbac92657cbda1db7c25572a4c1d0baea30447a865a2b1036b88003"
    "7e2f4d26d453e9e913259779e9169b28a62eb809a5c744e04e260e1f2bbda874f1ac674839ddb47b3148c5946de0180148b7973d63c58193"
    "b17cd05d16e80cd7928c2a338363a23a81c0608c87505589b9da1c617e7b70786b6754fbb30a5816810b9e126cfcc5aa49326e9d84297387"
    "4b6359b5db75610ba68a98c7b5e83f125a82522e13b83fb8f864e2a97b73b5d544a7415b6504a13939eab1595d64faf41fab25a864a574de"
    "524405e878339877886d2fc07fa0311508252413edfa1158466667aff78386daf7cb4c9b850992f96e20525330599ab601d454688e294c8c"
    "3e";
constexpr std::string_view published_signature =
    "3933b3c07507e4201748494d832b6ee2a6c93bff9b0ee343b550d1f85a3d0de0d704c6d178429513090765843d1e460d17a527d2bca405bd"
    "55bbc7da09a8c620be0af4a767d9db96b80f55e466676751eaaba7b93b86d71132daa0eb376782b9eee37519ce10fdd33fe9f29312c31d87"
    "36206d165cf4c528aa3ddc017845e1f0dd5b0a44ff961c42d874a95533e5b438982f524ca954d87533bfbe42c63ff2abc77a34c79db55a99"
    "171bbcb72c842a6530af2f753f0c34ac632f9f1e7949f0bf6c67665b27722a8857d626b6ff1a136d923a39f4069b7477ff946e5247a66277"
    "91d49b59edc9e2525a860e6e9828d18f64a9f17222e8166a02453859bbda0b8186d8c9928bb571e4146401d7430e225904673ad21ccac54c"
    "146c248a1dd69ab6491e901d6d71b152155be97de057f3916a3f1b4273308c29b2f4d9697167b90681b1583ed930a71e990467dea368134b"
    "eceebd597f9bec922e816f1b0570d728f4ae0464c1f797657f87a4e52dcdcaeb9272662ea66d7c6cd8781b31af555ad93f5f65e75816cb8d"
    "c306bb67e592b5261baca7c509629ea2af8abb80cba89ee535b76dfd9ccbbe3bf48f2bc8aa34b26e1103291053f5cb8de3a45afa5a76df8b"
    "2122ed2c82fbcf2259290d41a14f86b12f35f5d49762b34cff13ee7e42edec70201d7f37c33316288fa3078e36e58108865c3cfe263d5636"
    "92043decc62f3426f86061285b7b1b336f56ff41bb65e9cd6d9b92fd90f864aa1c923cb8c755f5cde1770d862595427149d7721aaab5d194"
    "aea9acdeca15be43cba6a62b5a33909e9fc4da1c5814fbd7cd6a2fa572e318b42c6c319140b86e66392580a11a2b431f44c1f9270e4f7b24"
    "90f3b325a9977a71a575915636635b9969dbd6d220b24c3d99cebbbd834b88222bd08c3abe124e80";

constexpr int near_root_of_q = 111;

std::unique_ptr<Operation> verifying_under(ByteView key) {
    return std::make_unique<FalconVerify>(PostQuantumKey::from_public(falcon_512, key));
}

} // namespace

FalconPolynomial falcon_point(ByteView nonce, ByteView message) {
    FalconPolynomial point{};
    const Secret stream = shake256({nonce, message}, 4 * point.size()); // of which one sample in 16 is passed over
    for (std::size_t at = 0, taken = 0; taken < point.size(); at += 2) {
        const int sample = stream.at(at) << 8 | stream.at(at + 1);
        if (sample < 5 * CLHSM_FALCON_Q) point[taken++] = sample % CLHSM_FALCON_Q;
    }
    return point;
}

Bytes encode_falcon_signature(ByteView nonce, const FalconPolynomial& s2) {
    Bytes signature = join({Bytes{CLHSM_FALCON_HEADER}, nonce});
    std::uint64_t pending = 0;
    unsigned bits = 0;
    for (const int coefficient : s2) {
        const auto magnitude = static_cast<unsigned>(std::abs(coefficient));
        pending = (pending << 8 | (coefficient < 0 ? 128 : 0) | magnitude % 128) << (magnitude / 128 + 1) | 1;
        for (bits += 9 + magnitude / 128; bits >= 8; bits -= 8)
            signature.push_back(static_cast<std::uint8_t>(pending >> (bits - 8)));
    }
    if (bits != 0) signature.push_back(static_cast<std::uint8_t>(pending << (8 - bits)));
    return signature;
}

Bytes ThrowawayFalconKey::public_value() const {
    FalconPolynomial h{};
    h.at(shift_) = near_root_of_q;
    return encode_falcon_key(h);
}

Bytes ThrowawayFalconKey::sign(ByteView nonce, ByteView message) const {
    const FalconPolynomial point = falcon_point(nonce, message);
    FalconPolynomial s2{};
    for (std::size_t i = 0; i < point.size(); i++) {
        // Multiples of q spread the quotients as widely as a real signer's are.
        const int spread = point[i] + (point[(i + 1) % point.size()] % 5 - 3) * CLHSM_FALCON_Q;
        const int quotient = (spread + (spread < -5 * CLHSM_FALCON_Q / 2 ? 5 * CLHSM_FALCON_Q : 0)) / near_root_of_q;
        s2[(i - shift_) % s2.size()] = i < shift_ ? -quotient : quotient;
    }
    return encode_falcon_signature(nonce, s2);
}

KnownAnswers falcon_known_answers(const Pipeline& /*self*/) {
    const Bytes message = hex(published_message);
    const Bytes signature = hex(published_signature);
    const Bytes padded = join({signature, Bytes(CLHSM_FALCON_PADDED_SIZE - signature.size())});
    Bytes changed = signature;
    changed[300] ^= 4;
    return {verifying_under(hex(published_key)),
            {{{signature, message}},
             {{padded, message}},
             {{changed, message}, Status::bad_signature},
             {{signature, join({message, Bytes(200)})}, Status::bad_signature},
             {{join({signature, Bytes(1)}), message}, Status::bad_signature}}};
}

KnownAnswers fresh_falcon_examples(const Pipeline& /*self*/, std::size_t count, Keys /*keys*/) {
    const ThrowawayFalconKey key(random_below(CLHSM_FALCON_N));
    return examples_from(verifying_under(key.public_value()), count, [&](std::size_t number) {
        const Bytes message = random_example_bytes(number * 69 % 400);
        return std::vector{key.sign(random_example_bytes(CLHSM_FALCON_NONCE_SIZE), message), message};
    });
}

} // namespace clhsm::host
