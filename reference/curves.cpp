#include "reference/curves.h"

#include "support/handles.h"
#include "support/points.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/kdf.h>

#include <array>

namespace clhsm::reference {
namespace {

using Pkey = Handle<EVP_PKEY, EVP_PKEY_free>;
using PkeyContext = Handle<EVP_PKEY_CTX, EVP_PKEY_CTX_free>;
using Number = Handle<BIGNUM, BN_free>;
using Point = Handle<EC_POINT, EC_POINT_free>;
using Bytes32 = std::array<std::uint8_t, 32>;

constexpr std::size_t tag_size = 8;

void must(int result) {
    if (result <= 0) throw std::runtime_error("OpenSSL failed while computing a reference value");
}

const EC_GROUP* p256() {
    static const EC_GROUP* const group = EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1);
    return group;
}

Number number(ByteView bytes) { return Number(BN_bin2bn(bytes.data(), static_cast<int>(bytes.size()), nullptr)); }

Pkey x25519_key(ByteView private_key) {
    return Pkey(EVP_PKEY_new_raw_private_key(EVP_PKEY_X25519, nullptr, private_key.data(), private_key.size()));
}

} // namespace

// One private key against many peers.
class Exchange {
public:
    Exchange(Scheme profile, ByteView private_key) {
        if (profile == Scheme::profile_a) {
            own_ = x25519_key(private_key);
            derivation_.reset(EVP_PKEY_CTX_new(own_.get(), nullptr));
            must(EVP_PKEY_derive_init(derivation_.get()));
        } else {
            scalar_ = number(private_key);
            BN_set_flags(scalar_.get(), BN_FLG_CONSTTIME);
        }
    }

    Bytes own_point() const {
        Bytes point(own_ ? 32 : 65);
        std::size_t size = point.size();
        if (own_) {
            must(EVP_PKEY_get_raw_public_key(own_.get(), point.data(), &size));
        } else {
            must(EC_POINT_mul(p256(), product_.get(), scalar_.get(), nullptr, nullptr, numbers_.get()));
            must(static_cast<int>(EC_POINT_point2oct(p256(), product_.get(), POINT_CONVERSION_UNCOMPRESSED,
                                                     point.data(), size, numbers_.get())));
        }
        return point;
    }

    bool agree(ByteView peer, Bytes32& secret) const {
        std::size_t size = secret.size();
        if (own_) {
            const Pkey key(EVP_PKEY_new_raw_public_key(EVP_PKEY_X25519, nullptr, peer.data(), peer.size()));
            return EVP_PKEY_derive_set_peer_ex(derivation_.get(), key.get(), 0) == 1 &&
                   EVP_PKEY_derive(derivation_.get(), secret.data(), &size) == 1;
        }
        return EC_POINT_oct2point(p256(), peer_.get(), peer.data(), peer.size(), numbers_.get()) == 1 &&
               EC_POINT_mul(p256(), product_.get(), nullptr, peer_.get(), scalar_.get(), numbers_.get()) == 1 &&
               EC_POINT_get_affine_coordinates(p256(), product_.get(), x_.get(), nullptr, numbers_.get()) == 1 &&
               BN_bn2binpad(x_.get(), secret.data(), 32) == 32;
    }

private:
    Pkey own_;
    PkeyContext derivation_;
    Number scalar_;
    Number x_{BN_new()};
    Point peer_{EC_POINT_new(p256())};
    Point product_{EC_POINT_new(p256())};
    Handle<BN_CTX, BN_CTX_free> numbers_{BN_CTX_new()};
};

Bytes random_bytes(Random& random, std::size_t size) {
    Bytes bytes(size);
    for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random());
    return bytes;
}

Bytes public_key(Scheme profile, ByteView private_key) { return Exchange(profile, private_key).own_point(); }

struct Suci::State {
    Scheme profile;
    Exchange exchange;
    Bytes home_point = exchange.own_point();
    Handle<EVP_MD, EVP_MD_free> sha256{EVP_MD_fetch(nullptr, "SHA256", nullptr)};
    Handle<EVP_MD_CTX, EVP_MD_CTX_free> hash{EVP_MD_CTX_new()};
    Handle<EVP_MAC_CTX, EVP_MAC_CTX_free> hmac{
        EVP_MAC_CTX_new(Handle<EVP_MAC, EVP_MAC_free>(EVP_MAC_fetch(nullptr, "HMAC", nullptr)).get())};
    Handle<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> aes{EVP_CIPHER_CTX_new()};
    std::array<Bytes32, 2> keys{}; // the AES key and the counter; the MAC key

    void derive(const Bytes32& secret, ByteView point) {
        for (std::uint8_t block = 1; block <= 2; block++) {
            const Bytes input = join({secret, std::array<std::uint8_t, 4>{0, 0, 0, block}, compress_point(point)});
            must(EVP_DigestInit_ex2(hash.get(), sha256.get(), nullptr));
            must(EVP_DigestUpdate(hash.get(), input.data(), input.size()));
            must(EVP_DigestFinal_ex(hash.get(), keys.at(block - 1U).data(), nullptr));
        }
    }

    Bytes tag(ByteView ciphertext) {
        Bytes32 mac{};
        std::size_t size = 0;
        must(EVP_MAC_init(hmac.get(), keys[1].data(), keys[1].size(), nullptr));
        must(EVP_MAC_update(hmac.get(), ciphertext.data(), ciphertext.size()));
        must(EVP_MAC_final(hmac.get(), mac.data(), &size, mac.size()));
        return to_bytes(ByteView(mac).first(tag_size));
    }

    // A block at a time, to keep OpenSSL's carry out of all but the counter's last four bytes.
    Bytes cipher(ByteView input) {
        Bytes output(input.size());
        Bytes counter = to_bytes(ByteView(keys[0]).last(16));
        for (std::size_t at = 0; at < input.size(); at += 16) {
            int written = 0;
            must(EVP_EncryptInit_ex2(aes.get(), nullptr, at == 0 ? keys[0].data() : nullptr, counter.data(), nullptr));
            must(EVP_EncryptUpdate(aes.get(), &output[at], &written, &input[at],
                                   static_cast<int>(std::min<std::size_t>(16, input.size() - at))));
            for (std::size_t i = 15; ++counter[i] == 0 && i > 12;) i--;
        }
        return output;
    }

    Bytes seal(const Bytes32& secret, ByteView point, ByteView plaintext) {
        derive(secret, point);
        const Bytes ciphertext = cipher(plaintext);
        return join({point, ciphertext, tag(ciphertext)});
    }
};

Suci::Suci(Scheme profile, ByteView private_key) : state_(new State{profile, {profile, private_key}}) {
    std::string digest = "SHA256";
    const std::array parameters{OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest.data(), 0),
                                OSSL_PARAM_construct_end()};
    must(EVP_MAC_CTX_set_params(state_->hmac.get(), parameters.data()));
    must(EVP_EncryptInit_ex2(state_->aes.get(), EVP_aes_128_ctr(), nullptr, nullptr, nullptr));
}

Suci::Suci(Suci&&) noexcept = default;
Suci::~Suci() = default;

Bytes Suci::conceal(ByteView ephemeral_private_key, ByteView plaintext) {
    const Exchange ephemeral(state_->profile, ephemeral_private_key);
    Bytes32 secret{};
    must(ephemeral.agree(state_->home_point, secret) ? 1 : 0);
    return state_->seal(secret, compress_point(ephemeral.own_point()), plaintext);
}

std::optional<Bytes> Suci::conceal_for_point(ByteView point, ByteView plaintext) {
    Bytes32 secret{};
    if (!state_->exchange.agree(point, secret)) return std::nullopt;
    return state_->seal(secret, point, plaintext);
}

std::optional<Bytes> Suci::deconceal(ByteView scheme_output) {
    const ByteView point = scheme_output.first(state_->profile == Scheme::profile_a ? 32
                                               : scheme_output.front() == 4         ? 65
                                                                                    : 33);
    const ByteView ciphertext = scheme_output.subspan(point.size(), scheme_output.size() - point.size() - tag_size);
    Bytes32 secret{};
    if (!state_->exchange.agree(point, secret)) return std::nullopt;
    state_->derive(secret, point);
    if (CRYPTO_memcmp(state_->tag(ciphertext).data(), scheme_output.last(tag_size).data(), tag_size) != 0)
        return std::nullopt;
    return state_->cipher(ciphertext);
}

std::optional<Bytes> Suci::agree(ByteView point) {
    Bytes32 secret{};
    return state_->exchange.agree(point, secret) ? std::optional(to_bytes(secret)) : std::nullopt;
}

struct Ecdsa::State {
    Handle<BN_CTX, BN_CTX_free> numbers{BN_CTX_new()};
    Pkey key{EVP_EC_gen("P-256")};
    PkeyContext context{EVP_PKEY_CTX_new(key.get(), nullptr)};
    Bytes loaded_point{};
};

Ecdsa::Ecdsa() : state_(new State) {}
Ecdsa::Ecdsa(Ecdsa&&) noexcept = default;
Ecdsa::~Ecdsa() = default;

// By the formula, since OpenSSL 3.0 cannot be given the nonce, and seeded data needs that.
Bytes Ecdsa::sign(ByteView private_key, ByteView nonce, ByteView digest) {
    const BIGNUM* order = EC_GROUP_get0_order(p256());
    BN_CTX* numbers = state_->numbers.get();
    const Number r = number(ByteView(public_key(Scheme::profile_b, nonce)).subspan(1, 32));
    const Number inverse(BN_mod_inverse(nullptr, number(nonce).get(), order, numbers));
    const Number s(BN_new());
    must(BN_nnmod(r.get(), r.get(), order, numbers));
    must(BN_mod_mul(s.get(), r.get(), number(private_key).get(), order, numbers));
    must(BN_add(s.get(), s.get(), number(digest.first(std::min<std::size_t>(digest.size(), 32))).get()));
    must(BN_mod_mul(s.get(), s.get(), inverse.get(), order, numbers));
    Bytes signature(64);
    must(BN_bn2binpad(r.get(), signature.data(), 32));
    must(BN_bn2binpad(s.get(), &signature[32], 32));
    return signature;
}

bool Ecdsa::verify(ByteView public_key, ByteView digest, ByteView signature) {
    if (!same_bytes(public_key, state_->loaded_point)) {
        state_->loaded_point.clear();
        if (EVP_PKEY_set1_encoded_public_key(state_->key.get(), public_key.data(), public_key.size()) != 1)
            return false;
        must(EVP_PKEY_verify_init(state_->context.get()));
        state_->loaded_point = to_bytes(public_key);
    }
    const Handle<ECDSA_SIG, ECDSA_SIG_free> pair(ECDSA_SIG_new());
    must(ECDSA_SIG_set0(pair.get(), number(signature.first(32)).release(), number(signature.last(32)).release()));
    std::array<std::uint8_t, 72> der{};
    std::uint8_t* end = der.data();
    const auto size = static_cast<std::size_t>(i2d_ECDSA_SIG(pair.get(), &end));
    return EVP_PKEY_verify(state_->context.get(), der.data(), size, digest.data(), digest.size()) == 1;
}

std::function<bool(ByteView)> openssl_signing() {
    const Pkey key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
    const std::shared_ptr<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new(key.get(), nullptr), EVP_PKEY_CTX_free);
    must(EVP_PKEY_sign_init(context.get()));
    return [context](ByteView digest) {
        std::array<std::uint8_t, 72> der{};
        std::size_t size = der.size();
        return EVP_PKEY_sign(context.get(), der.data(), &size, digest.data(), digest.size()) == 1;
    };
}

} // namespace clhsm::reference
