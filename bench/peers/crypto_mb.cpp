#include "bench/peers/crypto_mb.h"

#include "bench/peers/loaded_library.h"
#include "support/handles.h"
#include "support/shares.h"

#include <openssl/ec.h>
#include <openssl/obj_mac.h>

#include <array>

namespace clhsm::reference {
namespace {

constexpr std::size_t lanes = 8;

// 32 bytes. The library takes the numbers of P-256 as little-endian words.
struct alignas(8) Value : std::array<std::uint8_t, 32> {};
using Pointers = std::array<const void*, lanes>;

// Each returns four bits for each lane, which are zero for success.
struct Library {
    using Lanes = const void* const*;
    using Montgomery = std::uint32_t(Lanes secrets, Lanes keys, Lanes points);
    using Weierstrass = std::uint32_t(Lanes secrets, Lanes keys, Lanes x, Lanes y, Lanes z, void* buffer);
    using Verify = std::uint32_t(Lanes r, Lanes s, Lanes digests, Lanes x, Lanes y, Lanes z, void* buffer);

    LoadedLibrary loaded{dlopen("libcrypto_mb.so", RTLD_NOW)};
    Montgomery* x25519 = loaded.find<Montgomery>("mbx_x25519_mb8");
    Weierstrass* ecdh = loaded.find<Weierstrass>("mbx_nistp256_ecdh_mb8");
    Verify* verify = loaded.find<Verify>("mbx_nistp256_ecdsa_verify_mb8");
};

const Library& library() {
    static const Library loaded;
    return loaded;
}

Value value_of(ByteView bytes, bool is_reversed = false) {
    Value value{};
    std::ranges::copy(bytes.first(value.size()), value.begin());
    if (is_reversed) std::ranges::reverse(value);
    return value;
}

struct Item {
    Value x{}, y{}, r{}, s{}, digest{}, secret{};
    bool is_valid = true;
};

void decompress(ByteView encoded, Item& item) {
    static const Handle<EC_GROUP, EC_GROUP_free> group(EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1));
    const Handle<EC_POINT, EC_POINT_free> point(EC_POINT_new(group.get()));
    Bytes whole(65);
    if (EC_POINT_oct2point(group.get(), point.get(), encoded.data(), encoded.size(), nullptr) != 1 ||
        EC_POINT_point2oct(group.get(), point.get(), POINT_CONVERSION_UNCOMPRESSED, whole.data(), 65, nullptr) != 65)
        throw std::runtime_error("a point for crypto_mb is not on P-256");
    item.x = value_of(ByteView(whole).subspan(1), true);
    item.y = value_of(ByteView(whole).subspan(33), true);
}

// Eight items from `first` on. Lanes past the end repeat the last.
struct Group {
    const std::vector<Item>& items;
    std::size_t first;

    const Item& at(std::size_t lane) const { return items[std::min(first + lane, items.size() - 1)]; }
    Pointers column(Value Item::*member) const {
        Pointers pointers{};
        for (std::size_t lane = 0; lane < lanes; lane++) pointers.at(lane) = &(at(lane).*member);
        return pointers;
    }
};
using Verdicts = std::array<bool, lanes>;

PeerMaker in_groups(std::vector<Item> given, const std::function<Verdicts(const Group&)>& run) {
    return [items = std::make_shared<const std::vector<Item>>(std::move(given)), run] {
        return [items, run, first = SIZE_MAX, verdicts = Verdicts()](std::size_t item) mutable {
            if (item < first || item - first >= lanes) verdicts = run({*items, first = item});
            return verdicts.at(item - first);
        };
    };
}

bool has_succeeded(std::uint32_t status, std::size_t lane) { return (status >> 4 * lane & 15) == 0; }

} // namespace

bool has_crypto_mb() { return library().x25519 != nullptr && library().ecdh != nullptr && library().verify != nullptr; }

PeerMaker crypto_mb_agreement(Scheme profile, ByteView private_key, const std::vector<ByteView>& points) {
    const bool is_x25519 = profile == Scheme::profile_a;
    std::vector<Item> items(points.size());
    on_all_cores(items.size(), [&](std::size_t begin, std::size_t end) {
        Suci network(profile, private_key);
        for (std::size_t item = begin; item < end; item++) {
            items[item].secret = value_of(network.agree(points[item]).value());
            items[item].x = value_of(points[item]);
            if (!is_x25519) decompress(points[item], items[item]);
        }
    });
    return in_groups(std::move(items), [is_x25519, key = value_of(private_key, !is_x25519)](const Group& group) {
        std::array<Value, lanes> secrets{};
        Pointers outputs{};
        Pointers keys{};
        for (std::size_t lane = 0; lane < lanes; lane++) outputs.at(lane) = &secrets.at(lane);
        keys.fill(&key);
        const Pointers x = group.column(&Item::x);
        const std::uint32_t status = is_x25519 ? library().x25519(outputs.data(), keys.data(), x.data())
                                               : library().ecdh(outputs.data(), keys.data(), x.data(),
                                                                group.column(&Item::y).data(), nullptr, nullptr);
        Verdicts verdicts{};
        for (std::size_t lane = 0; lane < lanes; lane++)
            verdicts.at(lane) = has_succeeded(status, lane) && secrets.at(lane) == group.at(lane).secret;
        return verdicts;
    });
}

PeerMaker crypto_mb_verifying(const std::vector<SignedDigest>& signatures) {
    std::vector<Item> items;
    for (const SignedDigest& given : signatures) {
        items.push_back({.r = value_of(given.signature),
                         .s = value_of(given.signature.subspan(32)),
                         .digest = value_of(given.digest),
                         .is_valid = given.is_valid});
        decompress(given.key, items.back());
    }
    return in_groups(std::move(items), [](const Group& group) {
        const std::uint32_t status = library().verify(group.column(&Item::r).data(), group.column(&Item::s).data(),
                                                      group.column(&Item::digest).data(), group.column(&Item::x).data(),
                                                      group.column(&Item::y).data(), nullptr, nullptr);
        Verdicts verdicts{};
        for (std::size_t lane = 0; lane < lanes; lane++)
            verdicts.at(lane) = has_succeeded(status, lane) == group.at(lane).is_valid;
        return verdicts;
    });
}

} // namespace clhsm::reference
