// A crypto officer makes random calls, and tries all that it has seen on all the keys that it has. The same calls on an
// open partition must find every kind of leak, or their finding none under the default would say nothing.
#include "host/crypto/mac.h"
#include "tests/support/token.h"

#include <random>
#include <set>

namespace clhsm::test {
namespace {

Bytes sha256_of(ByteView data) { return to_bytes(emulator::digest_of({data})); }

class Episode {
public:
    Episode(const LoggedIn& token, std::uint64_t seed) : token_(token), random_(seed) {} // NOLINT(cert-msc51-cpp)

    // The names of the secrets that came out.
    std::set<std::string> run() {
        lay_out_secrets();
        for (int call = 0; call < 60; call++) make_a_call();
        for (const CK_OBJECT_HANDLE key : keys_) token_.module->C_DestroyObject(token_.handle, key);
        return leaks_;
    }

private:
    std::size_t below(std::size_t count) { return random_() % count; }
    template <class List>
    auto one_of(const List& list) {
        return list[below(list.size())];
    }
    Bytes fresh(std::size_t size) {
        Bytes bytes(size);
        for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random_());
        return bytes;
    }

    static Template with_all_uses(Template key) {
        for (const CK_ATTRIBUTE_TYPE use : {CKA_WRAP, CKA_UNWRAP, CKA_DERIVE}) key.flag(use, true);
        return key.flag(CKA_SENSITIVE, true).flag(CKA_EXTRACTABLE, true);
    }
    CK_OBJECT_HANDLE plant(const char* name, CK_KEY_TYPE type, const Bytes& value) {
        secrets_.emplace_back(name, value);
        return keys_.emplace_back(token_.session.create(with_all_uses(secret_template(type, value))));
    }
    void plant_derived(const char* name, CK_MECHANISM mechanism, CK_OBJECT_HANDLE base, const Bytes& value) {
        const auto made =
            token_.derive_key(mechanism, base, with_all_uses(typed(CKO_SECRET_KEY, CKK_AES).number(CKA_VALUE_LEN, 32)));
        REQUIRE(made.code == CKR_OK);
        secrets_.emplace_back(name, value);
        keys_.push_back(made.key);
        derivations_.emplace_back(mechanism, base);
    }

    // As a careless program would: with every use on every key. Only the test knows their values.
    void lay_out_secrets() {
        plant("a sensitive key", CKK_AES, fresh(32));
        const Bytes long_key = fresh(96);
        derivations_.emplace_back(plain(CKM_SHA256_KEY_DERIVATION),
                                  plant("a sensitive key", CKK_GENERIC_SECRET, long_key));
        secrets_.emplace_back("the digest of a long HMAC key", sha256_of(long_key));

        const Bytes seed = fresh(32);
        plant_derived("a digest's key", plain(CKM_SHA256_KEY_DERIVATION), plant("a sensitive key", CKK_AES, seed),
                      sha256_of(seed));
        plant_derived("a derived key's key", plain(CKM_SHA256_KEY_DERIVATION), keys_.back(),
                      sha256_of(sha256_of(seed)));
        const CK_OBJECT_HANDLE master = plant("a sensitive key", CKK_AES, fresh(32));
        plant_derived("a cipher's key", with(CKM_AES_ECB_ENCRYPT_DATA, diversifier_), master,
                      hex(token_.encrypt(plain(CKM_AES_ECB), master, data_)));
        blobs_.push_back(data_);
        const CK_OBJECT_HANDLE own = keys_.emplace_back(token_.session.create(
            with_all_uses(key_template(CKO_PRIVATE_KEY, Scheme::profile_a).bytes(CKA_VALUE, seed))));
        plant_derived("an agreed key", with(CKM_ECDH1_DERIVE, agreement_), own,
                      to_bytes(reference::Suci(Scheme::profile_a, seed).agree(peer_).value()));

        const CK_OBJECT_HANDLE storage = plant("a sensitive key", CKK_AES, fresh(32));
        secrets_.emplace_back("a Ki", fresh(16));
        Bytes wrapped = blobs_.emplace_back(hex(token_.encrypt(plain(CKM_AES_KWP), storage, secrets_.back().second)));
        CK_MILENAGE_SIGN_PARAMS milenage{0, wrapped.size(), wrapped.data(), 16, data_.data(), 0, 0, {}, {}};
        REQUIRE(token_.sign(with(CKM_MILENAGE, milenage), storage, {}).size() == 140);
        keys_.push_back(
            token_.session.generate(CKM_AES_KEY_GEN, aes_template().flag(CKA_WRAP, true).flag(CKA_UNWRAP, true)));
    }

    Template some_flags(Template key) {
        for (const CK_ATTRIBUTE_TYPE flag :
             {CKA_ENCRYPT, CKA_DECRYPT, CKA_WRAP, CKA_UNWRAP, CKA_DERIVE, CKA_SENSITIVE, CKA_EXTRACTABLE}) {
            if (const std::size_t choice = below(4); choice != 0) key.flag(flag, choice != 1);
        }
        return key;
    }
    Template some_secret() {
        const std::size_t size = one_of(std::array<std::size_t, 5>{0, 0, 4, 16, 32});
        Template key = typed(CKO_SECRET_KEY, size == 4 || below(2) == 0 ? CKK_GENERIC_SECRET : CKK_AES);
        return some_flags(size != 0 ? key.number(CKA_VALUE_LEN, size) : key);
    }

    void make_a_call() {
        const CK_OBJECT_HANDLE key = one_of(keys_);
        const Template change = Template().flag(
            one_of(std::array{CKA_DECRYPT, CKA_WRAP, CKA_UNWRAP, CKA_SENSITIVE, CKA_EXTRACTABLE, CKA_TRUSTED}),
            below(3) != 0);
        switch (below(9)) {
        case 0: return take({CKR_OK, token_.session.generate(CKM_AES_KEY_GEN, some_flags(aes_template()))});
        case 1: { // a key of its own choosing, which it can also use outside
            const Bytes value = fresh(16);
            take({CKR_OK, token_.session.create(some_flags(secret_template(CKK_AES, value)))});
            return take({CKR_OK, token_.session.create(secret_template(CKK_AES, value).flag(CKA_EXTRACTABLE, true))});
        }
        case 2: return take(token_.copy(key, change));
        case 3: return token_.set(key, change) == CKR_OK ? examine(key) : void();
        case 4: {
            const auto [mechanism, base] = one_of(derivations_);
            return take(token_.derive_key(mechanism, below(3) != 0 ? base : key, some_secret()));
        }
        case 5:
        case 6: // every key is asked, since few will do
            for (const CK_OBJECT_HANDLE unwrapper : std::vector(keys_)) {
                if (below(3) == 0) take(token_.unwrap(one_of(ciphers_), unwrapper, one_of(blobs_), some_secret()));
            }
            return;
        default:
            for (const CK_OBJECT_HANDLE wrapper : keys_) {
                const auto wrapped =
                    below(3) == 0 ? parse_hex(token_.wrap(one_of(ciphers_), wrapper, key)) : std::nullopt;
                if (!wrapped) continue;
                if (blobs_.size() < 24) blobs_.push_back(*wrapped);
                for (const CK_OBJECT_HANDLE other : keys_) try_on(other, *wrapped);
            }
        }
    }

    void take(LoggedIn::Made made) {
        if (made.code != CKR_OK) return;
        examine(made.key);
        if (keys_.size() < 32) return keys_.push_back(made.key);
        token_.module->C_DestroyObject(token_.handle, made.key);
    }

    void examine(CK_OBJECT_HANDLE key) {
        thrown_by([&] { see(to_hex(token_.session.read(key, CKA_VALUE))); });
        CK_MECHANISM hash = plain(CKM_SHA256);
        Bytes digest(32);
        CK_ULONG size = digest.size();
        REQUIRE(token_.module->C_DigestInit(token_.handle, &hash) == CKR_OK);
        if (token_.module->C_DigestKey(token_.handle, key) == CKR_OK &&
            token_.module->C_DigestFinal(token_.handle, digest.data(), &size) == CKR_OK)
            see(to_hex(digest));
        // A key of four bytes is as good as known.
        const std::string mac = token_.sign(plain(CKM_SHA256_HMAC), key, data_);
        for (const auto& secret : secrets_) {
            if (mac == to_hex(host::Mac(host::Hash::sha256, ByteView(secret.second).first(4)).update(data_).finish()))
                leaks_.insert("a part of a key");
        }
        for (const Bytes& blob : blobs_) try_on(key, blob);
    }

    void try_on(CK_OBJECT_HANDLE key, const Bytes& blob) {
        for (const CK_MECHANISM& cipher : ciphers_) see(token_.decrypt(cipher, key, blob));
        for (const CK_MECHANISM& cipher : {ciphers_[2], ciphers_[4]}) see(token_.encrypt(cipher, key, blob));
    }

    void see(const std::string& answer) {
        for (const auto& [name, value] : secrets_) {
            if (answer.find(to_hex(ByteView(value).first(16))) != std::string::npos) leaks_.insert(name);
        }
    }

    const LoggedIn& token_;
    std::mt19937_64 random_;
    Bytes data_ = fresh(32);
    Bytes peer_ = reference::public_key(Scheme::profile_a, data_);
    CK_KEY_DERIVATION_STRING_DATA diversifier_{data_.data(), data_.size()};
    CK_ECDH1_DERIVE_PARAMS agreement_{CKD_NULL, 0, nullptr, peer_.size(), peer_.data()};
    CK_AES_CTR_PARAMS counter_{128, {}};
    std::array<CK_MECHANISM, 5> ciphers_{plain(CKM_AES_KWP), plain(CKM_AES_KW), plain(CKM_AES_ECB),
                                         CK_MECHANISM{CKM_AES_CBC_PAD, data_.data(), 16}, with(CKM_AES_CTR, counter_)};

    std::vector<std::pair<std::string, Bytes>> secrets_;
    std::vector<std::pair<CK_MECHANISM, CK_OBJECT_HANDLE>> derivations_;
    std::vector<CK_OBJECT_HANDLE> keys_;
    std::vector<Bytes> blobs_;
    std::set<std::string> leaks_;
};

std::string leaks_in(const LoggedIn& token, std::uint64_t first_seed, std::uint64_t episodes) {
    std::set<std::string> leaks;
    for (std::uint64_t seed = first_seed; seed < first_seed + episodes; seed++) leaks.merge(Episode(token, seed).run());
    std::string names;
    for (const std::string& name : leaks) append_item(names, "; ", name);
    return names;
}

} // namespace

TEST_CASE_METHOD(LoggedIn, "No sequence of calls reveals a secret, until the partition is opened", "[secrecy]") {
    // The checking build is fifteen times as slow, and looks for other faults.
    constexpr std::uint64_t episodes = is_checking_build ? 5 : 30;
    CHECK(leaks_in(*this, 1, episodes).empty());
    change_policy([](emulator::Policy& policy) { policy.keys = emulator::KeyPolicy::open; });
    const std::string leaks = leaks_in(*this, 1, episodes);
    if (is_checking_build)
        CHECK(!leaks.empty());
    else
        CHECK(leaks ==
              "a Ki; a cipher's key; a derived key's key; a digest's key; a part of a key; a sensitive key; "
              "an agreed key; the digest of a long HMAC key");
}

} // namespace clhsm::test
