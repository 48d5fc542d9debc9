// Wrapping, the templates and trust that govern it, and the strict policy.
#include "tests/support/token.h"

namespace clhsm::test {
namespace {

constexpr CK_MECHANISM kwp = plain(CKM_AES_KEY_WRAP_KWP);

Template wrapper() { return aes_template().flag(CKA_WRAP, true).flag(CKA_UNWRAP, true); }
Template exportable() { return aes_template().flag(CKA_SENSITIVE, true).flag(CKA_EXTRACTABLE, true); }
Template readable(CK_KEY_TYPE type) {
    return typed(CKO_SECRET_KEY, type).flag(CKA_SENSITIVE, false).flag(CKA_EXTRACTABLE, true);
}

// The list must outlive the template.
ByteView as_value(const std::vector<CK_ATTRIBUTE>& list) {
    return {reinterpret_cast<const std::uint8_t*>(list.data()), list.size() * sizeof(CK_ATTRIBUTE)};
}

} // namespace

TEST_CASE_METHOD(LoggedIn, "Every kind of key comes back whole from every cipher that wraps it", "[module]") {
    change_policy([](emulator::Policy& policy) { policy.keys = emulator::KeyPolicy::open; });
    const CK_OBJECT_HANDLE kek = session.generate(CKM_AES_KEY_GEN, wrapper());
    Bytes iv(16, 3);
    CK_GCM_PARAMS gcm{iv.data(), 12, 96, nullptr, 0, 128};
    const std::array mechanisms{kwp,
                                plain(CKM_AES_KW),
                                plain(CKM_AES_ECB),
                                with(CKM_AES_GCM, gcm),
                                CK_MECHANISM{CKM_AES_CBC, iv.data(), 16},
                                CK_MECHANISM{CKM_AES_CBC_PAD, iv.data(), 16}};
    const CK_OBJECT_HANDLE secret = session.create(secret_template(CKK_AES, Bytes(24, 9)).flag(CKA_EXTRACTABLE, true));
    std::vector<CK_OBJECT_HANDLE> private_keys;
    for (const auto& [type, wanted] :
         {std::pair(CKM_RSA_PKCS_KEY_PAIR_GEN, Template().number(CKA_MODULUS_BITS, 1024)),
          std::pair(CKM_EC_KEY_PAIR_GEN, Template().bytes(CKA_EC_PARAMS, hex("06052b81040023"))),
          std::pair(CKM_EC_EDWARDS_KEY_PAIR_GEN, Template().bytes(CKA_EC_PARAMS, hex("06032b6570")))})
        private_keys.push_back(session.generate_pair(type, wanted, Template().flag(CKA_EXTRACTABLE, true)).second);

    for (const CK_MECHANISM& mechanism : mechanisms) {
        INFO(mechanism.mechanism);
        const Made back =
            unwrap(mechanism, kek, hex(wrap(mechanism, kek, secret)), readable(CKK_AES).number(CKA_VALUE_LEN, 24));
        CHECK(session.read(back.key, CKA_VALUE) == Bytes(24, 9));
        for (const CK_OBJECT_HANDLE key : private_keys) {
            const Made twin = unwrap(mechanism, kek, hex(wrap(mechanism, kek, key)),
                                     typed(CKO_PRIVATE_KEY, session.read_number(key, CKA_KEY_TYPE)));
            CHECK(session.read(twin.key, CKA_PUBLIC_KEY_INFO) == session.read(key, CKA_PUBLIC_KEY_INFO));
            for (const CK_ATTRIBUTE_TYPE claim : {CKA_LOCAL, CKA_ALWAYS_SENSITIVE, CKA_NEVER_EXTRACTABLE})
                CHECK(session.read(twin.key, claim) == Bytes{CK_FALSE});
        }
    }
}

TEST_CASE_METHOD(LoggedIn, "A wrapped key that is changed, cut or misdescribed makes no object", "[module]") {
    const Template aes = typed(CKO_SECRET_KEY, CKK_AES);
    const CK_OBJECT_HANDLE kek = session.generate(CKM_AES_KEY_GEN, wrapper());
    const CK_OBJECT_HANDLE key = session.generate(CKM_AES_KEY_GEN, exportable());
    Bytes wrapped = hex(wrap(kwp, kek, key));
    CHECK(unwrap(kwp, kek, ByteView(wrapped).first(39), aes).code == CKR_WRAPPED_KEY_LEN_RANGE);
    CHECK(unwrap(kwp, kek, wrapped, typed(CKO_SECRET_KEY, CKK_GENERIC_SECRET).number(CKA_VALUE_LEN, 1)).code ==
          CKR_TEMPLATE_INCONSISTENT);
    CHECK(unwrap(kwp, kek, wrapped, typed(CKO_PRIVATE_KEY, CKK_RSA)).code == CKR_WRAPPED_KEY_INVALID);
    CHECK(unwrap(kwp, kek, wrapped, Template().number(CKA_CLASS, CKO_DATA)).code == CKR_TEMPLATE_INCONSISTENT);
    CHECK(unwrap(kwp, key, wrapped, readable(CKK_AES)).code == CKR_KEY_FUNCTION_NOT_PERMITTED);
    CHECK(wrap(kwp, kek, kek) == "CKR_KEY_UNEXTRACTABLE");
    wrapped[20] ^= 1;
    CHECK(unwrap(kwp, kek, wrapped, aes).code == CKR_WRAPPED_KEY_INVALID);
    CHECK(session.find({}).size() == 2);
}

TEST_CASE_METHOD(LoggedIn, "Wrap, unwrap and derive templates bind, read back, and cannot be replaced", "[module]") {
    const Template inner = Template().flag(CKA_SENSITIVE, true).bytes(CKA_LABEL, bytes_of("bound"));
    const std::vector<CK_ATTRIBUTE> list = inner.attributes();
    Template wanted = wrapper().flag(CKA_TOKEN, true).flag(CKA_DERIVE, true);
    for (const CK_ATTRIBUTE_TYPE type : {CKA_WRAP_TEMPLATE, CKA_UNWRAP_TEMPLATE, CKA_DERIVE_TEMPLATE})
        wanted.bytes(type, as_value(list));
    const CK_OBJECT_HANDLE kek = session.generate(CKM_AES_KEY_GEN, wanted);

    std::array<CK_ATTRIBUTE, 2> elements{};
    CK_ATTRIBUTE whole{CKA_UNWRAP_TEMPLATE, elements.data(), sizeof elements};
    REQUIRE(module->C_GetAttributeValue(handle, kek, &whole, 1) == CKR_OK);
    CHECK((elements[0].type == CKA_LABEL && elements[0].ulValueLen == 5 && elements[1].type == CKA_SENSITIVE));
    std::string label(5, ' ');
    elements[0].pValue = label.data();
    REQUIRE(module->C_GetAttributeValue(handle, kek, &whole, 1) == CKR_OK);
    CHECK(label == "bound");

    CHECK(wrap(kwp, kek, session.generate(CKM_AES_KEY_GEN, exportable())) == "CKR_KEY_HANDLE_INVALID");
    const Bytes wrapped =
        hex(wrap(kwp, kek, session.generate(CKM_AES_KEY_GEN, exportable().bytes(CKA_LABEL, bytes_of("bound")))));
    CHECK(unwrap(kwp, kek, wrapped, readable(CKK_AES)).code == CKR_TEMPLATE_INCONSISTENT);
    CHECK(derive_key(plain(CKM_SHA256_KEY_DERIVATION), kek, readable(CKK_AES)).code == CKR_TEMPLATE_INCONSISTENT);
    for (const Made& made : {unwrap(kwp, kek, wrapped, typed(CKO_SECRET_KEY, CKK_AES)),
                             derive_key(plain(CKM_SHA256_KEY_DERIVATION), kek, {})}) {
        CHECK(text_of(session.read(made.key, CKA_LABEL)) == "bound");
        CHECK_HAS(thrown_by([&] { session.read(made.key, CKA_VALUE); }), "CKR_ATTRIBUTE_SENSITIVE");
    }
    CHECK(set(kek, Template().bytes(CKA_UNWRAP_TEMPLATE, {})) == CKR_ATTRIBUTE_READ_ONLY);
    CHECK(copy(kek, Template().bytes(CKA_WRAP_TEMPLATE, {})).code == CKR_ATTRIBUTE_READ_ONLY);
    const std::vector<CK_ATTRIBUTE> nested = wanted.attributes();
    CHECK(create(secret_template(CKK_AES, Bytes(16)).bytes(CKA_WRAP_TEMPLATE, as_value(nested))) ==
          CKR_ATTRIBUTE_VALUE_INVALID);
}

TEST_CASE_METHOD(LoggedIn, "Only the security officer trusts a key, and it then keeps to the uses that it had",
                 "[module]") {
    const Template trust = Template().flag(CKA_TRUSTED, true);
    const CK_OBJECT_HANDLE kek = session.generate(
        CKM_AES_KEY_GEN, wrapper().flag(CKA_TOKEN, true).flag(CKA_PRIVATE, false).flag(CKA_DECRYPT, false));
    const auto guarded = [&] {
        return session.generate(CKM_AES_KEY_GEN, exportable().flag(CKA_WRAP_WITH_TRUSTED, true));
    };
    CHECK(wrap(kwp, kek, guarded()) == "CKR_KEY_NOT_WRAPPABLE");
    CHECK(set(kek, trust) == CKR_ATTRIBUTE_READ_ONLY);
    CHECK(copy(kek, trust).code == CKR_ATTRIBUTE_READ_ONLY);
    CHECK(create(public_template(Scheme::profile_b).flag(CKA_TRUSTED, true)) == CKR_ATTRIBUTE_READ_ONLY);

    become(CKU_SO, so_pin);
    CHECK(set(kek, trust) == CKR_OK);
    become(CKU_USER, user_pin);
    CHECK(wrap(kwp, kek, guarded()).size() == 80);
    CHECK(set(kek, Template().flag(CKA_DECRYPT, true)) == CKR_ATTRIBUTE_READ_ONLY);
    CHECK(set(kek, Template().flag(CKA_TRUSTED, false)) == CKR_ATTRIBUTE_READ_ONLY);
    CHECK(copy(kek, Template().flag(CKA_TRUSTED, false)).code == CKR_ACTION_PROHIBITED);
    CHECK(set(guarded(), Template().flag(CKA_WRAP_WITH_TRUSTED, false)) == CKR_ATTRIBUTE_READ_ONLY);
}

TEST_CASE_METHOD(LoggedIn,
                 "In an open partition a key may both wrap and decrypt, and the strict policy stops even an old one",
                 "[module]") {
    change_policy([](emulator::Policy& policy) { policy.keys = emulator::KeyPolicy::open; });
    const CK_OBJECT_HANDLE kek = session.generate(CKM_AES_KEY_GEN, wrapper());
    const Bytes wrapped = hex(wrap(kwp, kek, session.generate(CKM_AES_KEY_GEN, exportable())));
    CHECK(decrypt(kwp, kek, wrapped).size() == 64);

    change_policy([](emulator::Policy& policy) { policy.keys = emulator::KeyPolicy::strict; });
    const Template stops_wrapping = Template().flag(CKA_WRAP, false).flag(CKA_UNWRAP, false);
    CHECK(decrypt(kwp, kek, wrapped) == "CKR_KEY_FUNCTION_NOT_PERMITTED");
    CHECK(set(kek, stops_wrapping) == CKR_ATTRIBUTE_READ_ONLY);
    CHECK(copy(kek, stops_wrapping).code == CKR_ATTRIBUTE_READ_ONLY);
    CHECK(unwrap(kwp, kek, wrapped, readable(CKK_AES)).code == CKR_TEMPLATE_INCONSISTENT);
}

TEST_CASE_METHOD(LoggedIn, "Under the strict policy no wrapping key ever comes to decrypt", "[module]") {
    change_policy([](emulator::Policy& policy) { policy.keys = emulator::KeyPolicy::strict; });
    const CK_OBJECT_HANDLE target = session.generate(CKM_AES_KEY_GEN, exportable());
    CHECK_HAS(thrown_by([&] { session.generate(CKM_AES_KEY_GEN, wrapper().flag(CKA_DECRYPT, true)); }),
              "CKR_TEMPLATE_INCONSISTENT");
    for (const CK_ATTRIBUTE_TYPE use : {CKA_DECRYPT, CKA_SIGN}) {
        CHECK_HAS(thrown_by([&] {
                      session.generate_pair(CKM_RSA_PKCS_KEY_PAIR_GEN,
                                            Template().number(CKA_MODULUS_BITS, 512).flag(CKA_WRAP, true),
                                            Template().flag(use, true));
                  }),
                  "CKR_TEMPLATE_INCONSISTENT");
    }
    // A key whose value is known, or can be had, decrypts outside the module.
    CHECK(wrap(kwp, session.create(secret_template(CKK_AES, Bytes(16)).flag(CKA_WRAP, true)), target) ==
          "CKR_KEY_NOT_WRAPPABLE");
    CHECK(wrap(kwp, session.generate(CKM_AES_KEY_GEN, wrapper().flag(CKA_EXTRACTABLE, true)), target) ==
          "CKR_KEY_NOT_WRAPPABLE");
    CHECK(set(session.generate(CKM_AES_KEY_GEN, aes_template()), Template().flag(CKA_WRAP, true)) ==
          CKR_ATTRIBUTE_READ_ONLY);

    const CK_OBJECT_HANDLE kek = session.generate(CKM_AES_KEY_GEN, wrapper());
    const Bytes wrapped = hex(wrap(kwp, kek, target));
    for (const auto keys : {emulator::KeyPolicy::strict, emulator::KeyPolicy::usual, emulator::KeyPolicy::open}) {
        change_policy([&](emulator::Policy& policy) { policy.keys = keys; });
        const Template turned = Template().flag(CKA_WRAP, false).flag(CKA_UNWRAP, false).flag(CKA_DECRYPT, true);
        CHECK(decrypt(kwp, kek, wrapped) == "CKR_KEY_FUNCTION_NOT_PERMITTED");
        CHECK(set(kek, turned) == CKR_ATTRIBUTE_READ_ONLY);
        CHECK(copy(kek, turned).code == CKR_ATTRIBUTE_READ_ONLY);
        CHECK(wrap(plain(CKM_AES_ECB), kek, target) == "CKR_MECHANISM_INVALID");
        CHECK(unwrap(plain(CKM_AES_ECB), kek, Bytes(32), typed(CKO_SECRET_KEY, CKK_AES)).code == CKR_MECHANISM_INVALID);
        CHECK(unwrap(kwp, kek, wrapped, readable(CKK_AES)).code == CKR_TEMPLATE_INCONSISTENT);
        CHECK(session.read(unwrap(kwp, kek, wrapped, typed(CKO_SECRET_KEY, CKK_AES)).key, CKA_CHECK_VALUE) ==
              session.read(target, CKA_CHECK_VALUE));
    }
}

TEST_CASE_METHOD(LoggedIn, "No derivation or check value gives away part of a sensitive key", "[module]") {
    const CK_OBJECT_HANDLE key = session.create(
        secret_template(CKK_GENERIC_SECRET, Bytes{1, 2}).flag(CKA_SENSITIVE, true).flag(CKA_DERIVE, true));
    CHECK(session.read(key, CKA_CHECK_VALUE).empty());
    for (const CK_MECHANISM_TYPE type :
         {CKM_CONCATENATE_BASE_AND_DATA, CKM_CONCATENATE_BASE_AND_KEY, CKM_XOR_BASE_AND_DATA, CKM_EXTRACT_KEY_FROM_KEY})
        CHECK(derive_key(plain(type), key, readable(CKK_GENERIC_SECRET)).code == CKR_MECHANISM_INVALID);
    // FIPS 197's key of zeros, on a block of zeros.
    CHECK(to_hex(session.read(session.create(secret_template(CKK_AES, Bytes(16))), CKA_CHECK_VALUE)) == "66e94b");
    CHECK(create(secret_template(CKK_AES, Bytes(16)).bytes(CKA_CHECK_VALUE, hex("66e94c"))) ==
          CKR_ATTRIBUTE_VALUE_INVALID);
}

TEST_CASE_METHOD(LoggedIn, "CKA_ALLOWED_MECHANISMS binds, whichever of a mechanism's numbers it has", "[module]") {
    const CK_OBJECT_HANDLE key =
        session.generate(CKM_AES_KEY_GEN, aes_template().number(CKA_ALLOWED_MECHANISMS, CKM_AES_KWP));
    CHECK(encrypt(kwp, key, Bytes(8)).size() == 32);
    CHECK(encrypt(plain(CKM_AES_ECB), key, Bytes(16)) == "CKR_MECHANISM_INVALID");
    CHECK(sign(plain(CKM_AES_CMAC), key, Bytes(16)) == "CKR_MECHANISM_INVALID");
    CHECK(copy(key, Template().bytes(CKA_ALLOWED_MECHANISMS, {})).code == CKR_ATTRIBUTE_READ_ONLY);
}

} // namespace clhsm::test
