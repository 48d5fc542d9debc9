#include "clients/token/columns.h"
#include "host/crypto/hash.h"
#include "host/lattice/post_quantum_key.h"
#include "host/operations/slh_dsa_examples.h"
#include "reference/lattice.h"
#include "tests/support/token.h"

#include <set>

namespace clhsm::test {
namespace {

Template of_set(CK_ULONG number) { return Template().number(CKA_PARAMETER_SET, number); }

Template open_to_reading() { return Template().flag(CKA_SENSITIVE, false).flag(CKA_EXTRACTABLE, true); }

struct PostQuantumToken : LoggedIn {
    CK_MECHANISM kem = plain(CKM_ML_KEM);

    Made decapsulate(CK_OBJECT_HANDLE key, ByteView ciphertext, const Template& wanted = {}) {
        std::vector<CK_ATTRIBUTE> list = wanted.attributes();
        Made made;
        made.code = module.version_3_2().C_DecapsulateKey(handle, &kem, key, list.data(), list.size(),
                                                          input_pointer(ciphertext), ciphertext.size(), &made.key);
        return made;
    }

    Bytes signature_of(CK_MECHANISM mechanism, CK_OBJECT_HANDLE key, ByteView message) const {
        CK_ULONG size = 0;
        REQUIRE(module->C_SignInit(handle, &mechanism, key) == CKR_OK);
        REQUIRE(module->C_Sign(handle, input_pointer(message), message.size(), nullptr, &size) == CKR_OK);
        Bytes signature(size);
        REQUIRE(module->C_Sign(handle, input_pointer(message), message.size(), signature.data(), &size) == CKR_OK);
        return signature;
    }

    // `types` are those for a message, for its SHA-256, and for that digest.
    void check_signing(std::pair<CK_OBJECT_HANDLE, CK_OBJECT_HANDLE> pair,
                       std::array<CK_MECHANISM_TYPE, 3> types) const {
        const Bytes message(70000, 7);
        Bytes context(256, 'c');
        CK_SIGN_ADDITIONAL_CONTEXT fixed{CKH_DETERMINISTIC_REQUIRED, context.data(), 255};
        const Bytes hedged = signature_of(plain(types[0]), pair.second, message);
        const Bytes repeatable = signature_of(with(types[0], fixed), pair.second, message);
        CHECK(hedged != signature_of(plain(types[0]), pair.second, message));
        CHECK(repeatable == signature_of(with(types[0], fixed), pair.second, message));
        CHECK(verify(plain(types[0]), pair.first, message, hedged) == CKR_OK);
        CHECK(verify(with(types[0], fixed), pair.first, message, repeatable) == CKR_OK);
        CHECK(verify(plain(types[0]), pair.first, message, repeatable) == CKR_SIGNATURE_INVALID);
        CHECK(verify(plain(types[0]), pair.first, message, ByteView(hedged).subspan(1)) == CKR_SIGNATURE_LEN_RANGE);

        CK_HASH_SIGN_ADDITIONAL_CONTEXT named{CKH_DETERMINISTIC_REQUIRED, context.data(), 255, CKM_SHA256};
        const Bytes digest = host::Hasher(host::Hash::sha256).update(message).finish();
        const Bytes prehashed = signature_of(with(types[1], fixed), pair.second, message);
        CHECK(prehashed == signature_of(with(types[2], named), pair.second, digest));
        CHECK(verify(with(types[0], fixed), pair.first, digest, prehashed) == CKR_SIGNATURE_INVALID);
        CHECK(sign(with(types[2], named), pair.second, Bytes(31)) == client::name_of_code(CKR_DATA_LEN_RANGE));
        named.hash = CKM_SHA_1;
        fixed.ulContextLen = 256;
        for (const CK_MECHANISM& bad : {with(types[2], named), with(types[0], fixed), plain(types[2])})
            CHECK(sign(bad, pair.second, digest) == client::name_of_code(CKR_MECHANISM_PARAM_INVALID));
    }
};

} // namespace

TEST_CASE_METHOD(PostQuantumToken, "Both sides of ML-KEM get one key, as their templates describe it", "[module]") {
    for (const auto& [number, expected_size] :
         {std::pair(CKP_ML_KEM_512, 768U), {CKP_ML_KEM_768, 1088U}, {CKP_ML_KEM_1024, 1568U}}) {
        const auto [public_key, private_key] = session.generate_pair(CKM_ML_KEM_KEY_PAIR_GEN, of_set(number), {});
        CHECK(session.read_number(private_key, CKA_PARAMETER_SET) == number);
        Bytes ciphertext(expected_size);
        CK_ULONG size = 0;
        CK_OBJECT_HANDLE sent = CK_INVALID_HANDLE;
        const auto encapsulate = [&, key = public_key](CK_BYTE* room) {
            return module.version_3_2().C_EncapsulateKey(handle, &kem, key, nullptr, 0, room, &size, &sent);
        };
        CHECK((encapsulate(nullptr) == CKR_OK && size-- == expected_size));
        CHECK((encapsulate(ciphertext.data()) == CKR_BUFFER_TOO_SMALL && sent == CK_INVALID_HANDLE));
        REQUIRE(encapsulate(ciphertext.data()) == CKR_OK);

        const Bytes secret = session.read(sent, CKA_VALUE);
        CHECK(session.read(decapsulate(private_key, ciphertext).key, CKA_VALUE) == secret);
        const Template aes = typed(CKO_SECRET_KEY, CKK_AES).number(CKA_VALUE_LEN, 16);
        CHECK(session.read(decapsulate(private_key, ciphertext, aes).key, CKA_VALUE) ==
              to_bytes(ByteView(secret).first(16)));
        CHECK(decapsulate(private_key, ciphertext, Template().number(CKA_VALUE_LEN, 33)).code == CKR_KEY_SIZE_RANGE);
        CHECK(decapsulate(private_key, ByteView(ciphertext).subspan(1)).code == CKR_WRAPPED_KEY_LEN_RANGE);
        CHECK(decapsulate(public_key, ciphertext).code == CKR_KEY_TYPE_INCONSISTENT);
        REQUIRE(set(private_key, Template().flag(CKA_DECAPSULATE, false)) == CKR_OK);
        CHECK(decapsulate(private_key, ciphertext).code == CKR_KEY_FUNCTION_NOT_PERMITTED);
    }
    CHECK_HAS(thrown_by([&] { session.generate_pair(CKM_ML_KEM_KEY_PAIR_GEN, of_set(4), {}); }),
              "no such CKA_PARAMETER_SET");
}

TEST_CASE_METHOD(PostQuantumToken, "ML-KEM runs in batches, unless the key's template keeps its secrets in",
                 "[module]") {
    const auto [public_key, private_key] = session.generate_pair(CKM_ML_KEM_KEY_PAIR_GEN, of_set(CKP_ML_KEM_768), {});
    std::vector<std::array<std::uint8_t, 1120>> made(40);
    std::vector<std::uint32_t> lengths(made.size());
    std::vector<std::uint32_t> statuses(made.size(), 1);
    const CLHSM_COLUMN column{CLHSM_COLUMN_RESULT, made.data(), made.size() * 1120, 1120, nullptr, lengths.data()};
    const CLHSM_BATCH batch{
        sizeof batch, CKF_ENCAPSULATE, &kem, public_key, made.size(), &column, 1, statuses.data(), 0};
    REQUIRE(module.batch().Run(handle, &batch) == CKR_OK);
    CHECK(std::set(made.begin(), made.end()).size() == made.size());

    client::PackedColumn ciphertexts;
    for (const auto& both : made) ciphertexts.add(ByteView(both).first(1088));
    const client::Results secrets(session, CKF_DECAPSULATE, kem, private_key, ciphertexts, 0);
    for (std::size_t item = 0; item < made.size(); item++)
        CHECK(same_bytes(secrets.at(item), ByteView(made[item]).last(32)));

    const Template hidden = Template().flag(CKA_SENSITIVE, true);
    const CK_ATTRIBUTE inner = hidden.attributes().front();
    REQUIRE(set(private_key, Template().bytes(CKA_DECAPSULATE_TEMPLATE, bytes_of_value(inner))) == CKR_OK);
    CHECK_HAS(
        thrown_by([&, key = private_key] { client::Results(session, CKF_DECAPSULATE, kem, key, ciphertexts, 0); }),
        "template forbids");
    CHECK(session.read(decapsulate(private_key, ciphertexts.at(0)).key, CKA_SENSITIVE) == Bytes{CK_TRUE});
    CHECK(decapsulate(private_key, ciphertexts.at(0), open_to_reading()).code == CKR_TEMPLATE_INCONSISTENT);
}

TEST_CASE_METHOD(PostQuantumToken, "A sensitive key that was encapsulated cannot be decapsulated into the open",
                 "[module]") {
    const auto [public_key, private_key] = session.generate_pair(CKM_ML_KEM_KEY_PAIR_GEN, of_set(CKP_ML_KEM_768), {});
    const Template hidden = Template().flag(CKA_SENSITIVE, true);
    std::vector<CK_ATTRIBUTE> list = hidden.attributes();
    Bytes ciphertext(1088);
    CK_ULONG size = ciphertext.size();
    CK_OBJECT_HANDLE sent = CK_INVALID_HANDLE;
    REQUIRE(module.version_3_2().C_EncapsulateKey(handle, &kem, public_key, list.data(), list.size(), ciphertext.data(),
                                                  &size, &sent) == CKR_OK);
    CHECK(decapsulate(private_key, ciphertext).code == CKR_KEY_FUNCTION_NOT_PERMITTED);
    client::PackedColumn items;
    items.add(ciphertext);
    CHECK_HAS(thrown_by([&, key = private_key] { client::Results(session, CKF_DECAPSULATE, kem, key, items, 0); }),
              "has been derived from this key");
    CHECK(session.read(decapsulate(private_key, ciphertext, hidden).key, CKA_CHECK_VALUE) ==
          session.read(sent, CKA_CHECK_VALUE));
}

TEST_CASE_METHOD(PostQuantumToken, "ML-DSA signs hedged or not, with a context, on a message or its digest",
                 "[module]") {
    const auto pair = session.generate_pair(CKM_ML_DSA_KEY_PAIR_GEN, of_set(CKP_ML_DSA_65), {});
    check_signing(pair, {CKM_ML_DSA, CKM_HASH_ML_DSA_SHA256, CKM_HASH_ML_DSA});

    client::PackedColumn messages;
    for (std::size_t item = 0; item < 20; item++) messages.add(Bytes(item / 2 * 30));
    for (const CK_MECHANISM_TYPE type : {CKM_ML_DSA, CKM_HASH_ML_DSA_SHAKE128}) {
        const client::Results signatures(session, CKF_SIGN, plain(type), pair.second, messages, 3309);
        for (std::size_t item = 0; item < messages.count(); item++) {
            CHECK(verify(plain(type), pair.first, messages.at(item), signatures.at(item)) == CKR_OK);
            CHECK(!same_bytes(signatures.at(item), signatures.at(item ^ 1)));
        }
    }
}

TEST_CASE_METHOD(PostQuantumToken, "A malformed post-quantum key is refused at import", "[module]") {
    for (const host::ParameterSet& set : std::span(host::parameter_sets).first(6)) {
        INFO(set.name);
        const auto key = host::PostQuantumKey::from_private(set, Bytes(set.seed_size, 3), {});
        const auto half = [&](CK_OBJECT_CLASS kind, ByteView value) {
            return typed(kind, set.signs() ? CKK_ML_DSA : CKK_ML_KEM)
                .number(CKA_PARAMETER_SET, set.number)
                .bytes(CKA_VALUE, value);
        };
        const auto refuses = [&](const Template& object) { return create(object) == CKR_ATTRIBUTE_VALUE_INVALID; };
        const CK_OBJECT_HANDLE bare = session.create(half(CKO_PRIVATE_KEY, key->private_value()));
        CHECK(session.read(bare, CKA_PUBLIC_KEY_INFO) == key->public_key_info());
        CHECK(refuses(half(CKO_PRIVATE_KEY, key->private_value()).bytes(CKA_SEED, Bytes(set.seed_size, 4))));
        CHECK(refuses(half(CKO_PRIVATE_KEY, {}).bytes(CKA_SEED, Bytes(set.seed_size - 1))));
        CHECK(refuses(half(CKO_PRIVATE_KEY, key->private_value().subspan(1))));
        CHECK(refuses(half(CKO_PUBLIC_KEY, key->public_value().subspan(1))));
        CHECK(create(half(CKO_PRIVATE_KEY, {}).without(CKA_VALUE)) == CKR_TEMPLATE_INCOMPLETE);

        // Every part but ML-KEM's z and ML-DSA's K, which may be anything.
        for (const std::size_t at :
             {std::size_t{1}, std::size_t{70}, std::size_t{130}, set.private_size - 700, set.private_size - 33}) {
            Bytes damaged = to_bytes(key->private_value());
            damaged[at] ^= 0x44;
            CHECK(refuses(half(CKO_PRIVATE_KEY, damaged)));
        }
        Bytes too_large = to_bytes(set.signs() ? key->private_value() : key->public_value());
        std::fill_n(too_large.begin() + 129, 2, 0xff);
        CHECK_HAS(thrown_by([&] { session.create(half(set.signs() ? CKO_PRIVATE_KEY : CKO_PUBLIC_KEY, too_large)); }),
                  "out of range");
    }
}

TEST_CASE_METHOD(PostQuantumToken, "A seed is as secret as its key, in the store too, and travels with it",
                 "[module]") {
    const Bytes seed = to_bytes(bytes_of("thirty-two bytes that are a seed"));
    const Template key =
        typed(CKO_PRIVATE_KEY, CKK_ML_DSA).number(CKA_PARAMETER_SET, CKP_ML_DSA_44).bytes(CKA_SEED, seed);
    const CK_OBJECT_HANDLE stored =
        session.create(Template(key).flag(CKA_TOKEN, true).flag(CKA_PRIVATE, false).flag(CKA_EXTRACTABLE, true));
    CHECK_HAS(thrown_by([&] { session.read(stored, CKA_SEED); }), "CKR_ATTRIBUTE_SENSITIVE");
    CHECK(session.find(Template().bytes(CKA_SEED, seed)).empty());
    CHECK((read_file(store) + read_file(store.string() + "-wal")).find(text_of(seed)) == std::string::npos);

    // Only there can the test see what has arrived.
    change_policy([](emulator::Policy& policy) { policy.keys = emulator::KeyPolicy::open; });
    const CK_OBJECT_HANDLE wrapper = session.generate(
        CKM_AES_KEY_GEN, aes_template().flag(CKA_WRAP, true).flag(CKA_UNWRAP, true).flag(CKA_DECRYPT, true));
    const Bytes wrapped = hex(wrap(plain(CKM_AES_KEY_WRAP_KWP), wrapper, stored));
    const auto unwrap_as = [&](CK_KEY_TYPE type) {
        return unwrap(plain(CKM_AES_KEY_WRAP_KWP), wrapper, wrapped,
                      open_to_reading().number(CKA_CLASS, CKO_PRIVATE_KEY).number(CKA_KEY_TYPE, type));
    };
    CHECK(session.read(unwrap_as(CKK_ML_DSA).key, CKA_SEED) == seed);
    for (const CK_KEY_TYPE other : {CKK_ML_KEM, CKK_RSA}) CHECK(unwrap_as(other).code == CKR_TEMPLATE_INCONSISTENT);
}

TEST_CASE_METHOD(PostQuantumToken, "SLH-DSA passes through to an OpenSSL that has it", "[slh-dsa]") {
    CK_MECHANISM_INFO info{};
    CHECK((module->C_GetMechanismInfo(0, CKM_SLH_DSA_KEY_PAIR_GEN, &info) == CKR_OK) == host::has_slh_dsa());
    REQUIRE(module->C_GetMechanismInfo(0, CKM_SLH_DSA, &info) == CKR_OK);
    CHECK(info.flags == (CKF_HW | CKF_VERIFY | (host::has_slh_dsa() ? CKF_SIGN : 0)));
    if (!host::has_slh_dsa()) SKIP_TEST("this OpenSSL has no SLH-DSA");
    // What the self-tests and the benchmark take for good signatures.
    for (const host::ParameterSet* set : {&host::slh_dsa_128s, &host::slh_dsa_128f}) {
        const host::ThrowawaySlhDsaKey key(*set, bytes_of(set->name));
        const Bytes message(100, 'm');
        CHECK(reference::Lattice(set->name, key.public_value(), "pub").verify(message, key.sign(Bytes(2), message)));
    }
    for (const CK_ULONG number : {CKP_SLH_DSA_SHA2_128F, CKP_SLH_DSA_SHAKE_192F}) {
        const auto pair = session.generate_pair(CKM_SLH_DSA_KEY_PAIR_GEN, of_set(number), {});
        check_signing(pair, {CKM_SLH_DSA, CKM_HASH_SLH_DSA_SHA256, CKM_HASH_SLH_DSA});

        const Bytes info_der = session.read(pair.first, CKA_PUBLIC_KEY_INFO);
        const Bytes signature = signature_of(plain(CKM_SLH_DSA), pair.second, info_der);
        const std::uint8_t* start = info_der.data();
        const host::Pkey key(d2i_PUBKEY(nullptr, &start, static_cast<long>(info_der.size())));
        const host::DigestContext context(EVP_MD_CTX_new());
        REQUIRE(EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, key.get()) == 1);
        CHECK(EVP_DigestVerify(context.get(), signature.data(), signature.size(), info_der.data(), info_der.size()) ==
              1);
    }
}

} // namespace clhsm::test
