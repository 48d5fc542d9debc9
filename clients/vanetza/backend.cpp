#include "clients/rsu/format/curves.h"
#include "clients/rsu/signing/token_key.h"
#include "clients/rsu/trust/claims.h"
#include "clients/vanetza/vanetza.h"
#include "support/der.h"
#include "support/points.h"
#include "support/text.h"

#include <openssl/rand.h>
#include <boost/variant/get.hpp>

namespace clhsm {
namespace {

namespace security = vanetza::security;
using client::Template;
using client::TokenSession;
using rsu::Curve;

// No scalar on any of the curves starts so.
constexpr std::array<std::uint8_t, 8> stand_in_mark{0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff};

constexpr std::array<std::pair<security::KeyType, Curve>, 3> curves{
    {{security::KeyType::NistP256, Curve::p256},
     {security::KeyType::BrainpoolP256r1, Curve::brainpool256},
     {security::KeyType::BrainpoolP384r1, Curve::brainpool384}}};

std::optional<Curve> curve_of(security::KeyType type) {
    const auto* found = std::ranges::find(curves, type, &decltype(curves)::value_type::first);
    return found != curves.end() ? std::optional(found->second) : std::nullopt;
}

security::KeyType type_of(const TokenSession& session, CK_OBJECT_HANDLE key) {
    const std::optional<Curve> curve = rsu::curve_with(session.read(key, CKA_EC_PARAMS));
    for (const auto& [type, own] : curves) {
        if (own == curve) return type;
    }
    throw std::runtime_error("Vanetza has only P-256, brainpoolP256r1 and brainpoolP384r1");
}

security::PublicKey public_key_of(const TokenSession& session, CK_OBJECT_HANDLE key) {
    const security::KeyType type = type_of(session, key);
    const Curve curve = curve_of(type).value_or(Curve::p256);
    const Bytes stored = session.read(key, CKA_EC_POINT);
    const rsu::CurvePoint point = decode_point(curve, der::unwrap(der::octet_string, stored).value_or(stored));
    if (!point) throw std::runtime_error("the token does not give the key's point");
    const Bytes encoded = encode_point(curve, point.get(), POINT_CONVERSION_UNCOMPRESSED);
    return {to_bytes(ByteView(encoded).subspan(1, size_on(curve))), to_bytes(ByteView(encoded).last(size_on(curve))),
            type, security::KeyCompression::NoCompression};
}

Template ec_key(CK_OBJECT_CLASS object_class, Curve curve) {
    return Template()
        .number(CKA_CLASS, object_class)
        .number(CKA_KEY_TYPE, CKK_EC)
        .bytes(CKA_EC_PARAMS, identifier_of(curve));
}

Template signing_key() { return Template().flag(CKA_SIGN, true).flag(CKA_SENSITIVE, true).flag(CKA_DECRYPT, false); }

} // namespace

// Vanetza makes a key with one backend and signs with another, so those of one URI share this until the process ends.
class VanetzaBackend::Token {
public:
    explicit Token(const std::string& uri)
        : verifying(client::TokenUri(uri.c_str()), std::nullopt, client::Link::Login::if_needed),
          signing(client::TokenUri(uri.c_str()), std::nullopt) {}

    static Token& at(const std::string& uri) {
        static Immortal<std::pair<std::mutex, std::map<std::string, Token>>> all;
        const std::lock_guard lock(all->first);
        return all->second.try_emplace(uri, uri).first->second;
    }

    Bytes stand_in_for(const std::string& label, Curve curve) {
        Bytes stand_in = to_bytes(rsu::hash_of(size_on(curve), bytes_of(label)).view());
        std::ranges::copy(stand_in_mark, stand_in.begin());
        const std::lock_guard lock(mutex_);
        keys_.try_emplace(stand_in, signing, label);
        return stand_in;
    }

    // A key that Vanetza has read from a file is in the token for that one signature.
    Bytes sign(ByteView key, Curve curve, ByteView digest) {
        if (key.size() >= stand_in_mark.size() && same_bytes(key.first(stand_in_mark.size()), stand_in_mark))
            return key_for(to_bytes(key)).sign(digest, curve);
        Bytes pair;
        signing.use([&](const TokenSession& session, std::uint64_t /*login*/) {
            const CK_OBJECT_HANDLE handle =
                session.create(ec_key(CKO_PRIVATE_KEY, curve).bytes(CKA_VALUE, key).flag(CKA_SIGN, true));
            const ScopeExit destroy([&] { session.module()->C_DestroyObject(session.handle(), handle); });
            pair = rsu::sign_with(session, handle, digest);
        });
        return pair;
    }

    client::Link verifying;
    client::Link signing;

private:
    rsu::TokenKey& key_for(const Bytes& stand_in) {
        const std::lock_guard lock(mutex_);
        const auto found = keys_.find(stand_in);
        if (found == keys_.end()) throw std::runtime_error("the key stands for one of another process or token");
        return found->second;
    }

    std::mutex mutex_;
    std::map<Bytes, rsu::TokenKey> keys_;
};

VanetzaBackend::VanetzaBackend(const std::string& uri) : token_(Token::at(uri)) {}

void VanetzaBackend::make_default(const std::string& uri) {
    // Vanetza hands out its factory as const, and has no other way to add to it.
    auto& factory = const_cast<vanetza::Factory<Backend>&>(security::builtin_backends());
    if (!factory.add("clhsm", [uri] { return std::make_unique<VanetzaBackend>(uri); }))
        throw std::runtime_error("Vanetza has a backend named clhsm already");
    factory.configure_default("clhsm");
}

security::PrivateKey VanetzaBackend::private_key(const std::string& label) {
    security::KeyType type{};
    token_.signing.use([&](const TokenSession& session, std::uint64_t /*login*/) {
        type = type_of(session, rsu::private_key_named(session, label));
    });
    return {type, token_.stand_in_for(label, curve_of(type).value_or(Curve::p256))};
}

security::PublicKey VanetzaBackend::public_key(const std::string& label) {
    security::PublicKey key{};
    token_.signing.use([&](const TokenSession& session, std::uint64_t /*login*/) {
        const auto halves =
            session.find(Template().number(CKA_CLASS, CKO_PUBLIC_KEY).bytes(CKA_LABEL, bytes_of(label)));
        key = public_key_of(session, halves.size() == 1 ? halves.front() : rsu::private_key_named(session, label));
    });
    return key;
}

security::Signature VanetzaBackend::sign_digest(const security::PrivateKey& key, const vanetza::ByteBuffer& digest) {
    const std::optional<Curve> curve = curve_of(key.type);
    if (!curve) throw std::runtime_error("the private key has no type");
    const Bytes pair = token_.sign(key.key, *curve, digest);
    const rsu::Signature signature = signature_of(pair, *curve);
    return {to_bytes(signature.r.x), to_bytes(signature.s), key.type};
}

security::EcdsaSignature VanetzaBackend::sign_data(const security::ecdsa256::PrivateKey& key,
                                                   const vanetza::ByteBuffer& data) {
    const Bytes pair = token_.sign(key.key, Curve::p256, rsu::hash_of(32, data).view());
    const rsu::Signature signature = signature_of(pair, Curve::p256);
    return {security::X_Coordinate_Only{to_bytes(signature.r.x)}, to_bytes(signature.s)};
}

bool VanetzaBackend::verify_digest(const security::PublicKey& key, const vanetza::ByteBuffer& digest,
                                   const security::Signature& signature) {
    const std::optional<Curve> curve = curve_of(key.type);
    if (!curve || signature.type != key.type || digest.empty()) return false;
    const std::size_t size = size_on(*curve);
    if (key.x.size() != size || signature.r.size() != size || signature.s.size() != size) return false;
    Bytes point =
        join({Bytes{key.compression == security::KeyCompression::Y1 ? std::uint8_t{3} : std::uint8_t{2}}, key.x});
    if (key.compression == security::KeyCompression::NoCompression) {
        point = join({Bytes{4}, key.x, key.y});
        if (!decode_point(*curve, point)) return false;
        point = compress_point(point);
    }
    rsu::Claims claims;
    claims.resize(1);
    claims.set_digest(0, rsu::ShortBytes::of({point}),
                      rsu::ShortBytes::of({ByteView(digest).first(std::min(size, digest.size()))}),
                      {*curve, {0, signature.r}, signature.s});
    claims.check(token_.verifying);
    return claims.holds(0);
}

bool VanetzaBackend::verify_data(const security::ecdsa256::PublicKey& key, const vanetza::ByteBuffer& data,
                                 const security::EcdsaSignature& signature) {
    constexpr security::KeyType type = security::KeyType::NistP256;
    const Bytes r = boost::apply_visitor([](const auto& point) { return point.x; }, signature.R);
    return verify_digest({to_bytes(key.x), to_bytes(key.y), type, security::KeyCompression::NoCompression},
                         calculate_hash(security::HashAlgorithm::SHA256, data), {r, signature.s, type});
}

boost::optional<security::Uncompressed> VanetzaBackend::decompress_point(const security::EccPoint& point) {
    if (const auto* whole = boost::get<security::Uncompressed>(&point)) return *whole;
    if (boost::get<security::X_Coordinate_Only>(&point) != nullptr) return boost::none;
    const Bytes x = boost::apply_visitor([](const auto& any) { return any.x; }, point);
    const std::uint8_t form = boost::get<security::Compressed_Lsb_Y_1>(&point) != nullptr ? 3 : 2;
    const rsu::CurvePoint decoded = decode_point(Curve::p256, join({Bytes{form}, x}));
    if (!decoded) return boost::none;
    const Bytes encoded = encode_point(Curve::p256, decoded.get(), POINT_CONVERSION_UNCOMPRESSED);
    return security::Uncompressed{x, to_bytes(ByteView(encoded).last(32))};
}

vanetza::ByteBuffer VanetzaBackend::calculate_hash(security::HashAlgorithm algorithm, const vanetza::ByteBuffer& data) {
    if (algorithm == security::HashAlgorithm::Unspecified) return {};
    return to_bytes(rsu::hash_of(algorithm == security::HashAlgorithm::SHA256 ? 32 : 48, data).view());
}

security::ecdsa256::KeyPair VanetzaBackend::generate_key_pair() {
    std::array<std::uint8_t, 16> random{};
    rsu::require_openssl(RAND_bytes(random.data(), random.size()) == 1);
    const std::string label = "vanetza " + to_hex(random);
    security::ecdsa256::KeyPair pair{};
    token_.signing.use([&](const TokenSession& session, std::uint64_t /*login*/) {
        const CK_OBJECT_HANDLE half = session
                                          .generate_pair(CKM_EC_KEY_PAIR_GEN, ec_key(CKO_PUBLIC_KEY, Curve::p256),
                                                         signing_key().bytes(CKA_LABEL, bytes_of(label)))
                                          .first;
        const ScopeExit destroy([&] { session.module()->C_DestroyObject(session.handle(), half); });
        const security::PublicKey key = public_key_of(session, half);
        std::ranges::copy(key.x, pair.public_key.x.begin());
        std::ranges::copy(key.y, pair.public_key.y.begin());
    });
    std::ranges::copy(token_.stand_in_for(label, Curve::p256), pair.private_key.key.begin());
    return pair;
}

#ifdef CLHSM_VANETZA_IS_SHARED
// For a program that has this library preloaded. A static Vanetza would not have made its factory yet.
[[gnu::constructor]] static void register_if_asked() {
    const std::string_view uri = environment("CLHSM_VANETZA_URI");
    if (!uri.empty()) VanetzaBackend::make_default(std::string(uri));
}
#endif

} // namespace clhsm
