#include "support/points.h"
#include "tests/support/token.h"

namespace clhsm::test {
namespace {

Bytes in_der(ByteView point) { return join({Bytes{4, static_cast<std::uint8_t>(point.size())}, point}); }

Template only_curve(Scheme profile) {
    return key_template(CKO_PUBLIC_KEY, profile).without(CKA_CLASS).without(CKA_KEY_TYPE);
}

} // namespace

TEST_CASE_METHOD(LoggedIn, "Generated pairs work together and say how they were made", "[module]") {
    for (const Scheme profile : both_profiles) {
        const CK_MECHANISM_TYPE type =
            profile == Scheme::profile_a ? CKM_EC_MONTGOMERY_KEY_PAIR_GEN : CKM_EC_KEY_PAIR_GEN;
        const auto [public_key, private_key] = session.generate_pair(type, only_curve(profile), {});
        CHECK(decrypt(plain(CKM_CLHSM_SUCI), private_key,
                      hex(encrypt(plain(CKM_CLHSM_SUCI), public_key, hex("abcd")))) == "abcd");
        CHECK(session.read(public_key, CKA_EC_POINT).size() == (profile == Scheme::profile_a ? 34 : 67));
        CHECK(session.read_number(private_key, CKA_KEY_GEN_MECHANISM) == type);
        for (const CK_ATTRIBUTE_TYPE flag : {CKA_LOCAL, CKA_PRIVATE, CKA_ALWAYS_SENSITIVE, CKA_NEVER_EXTRACTABLE})
            CHECK(session.read(private_key, flag) == Bytes{CK_TRUE});
    }
    CHECK_HAS(thrown_by([&] { session.generate_pair(CKM_EC_KEY_PAIR_GEN, only_curve(Scheme::profile_a), {}); }),
              "CKR_TEMPLATE_INCONSISTENT");
    CHECK_HAS(thrown_by([&] { session.generate_pair(CKM_EC_KEY_PAIR_GEN, {}, {}); }), "CKR_TEMPLATE_INCOMPLETE");
    CHECK_HAS(thrown_by([&] { session.generate_pair(CKM_ECDSA, {}, {}); }), "CKR_MECHANISM_INVALID");
}

TEST_CASE_METHOD(LoggedIn, "A point is taken bare or in DER, even when a bare one looks like DER", "[module]") {
    const auto stored = [&](Scheme profile, ByteView given) {
        return session.read(session.create(key_template(CKO_PUBLIC_KEY, profile).bytes(CKA_EC_POINT, given)),
                            CKA_EC_POINT);
    };
    // 04 3f is the header of a 63-byte string, and 04 1e of a 30-byte one.
    Bytes lookalike;
    for (std::uint32_t k = 1; lookalike.empty() || lookalike[1] != 0x3f; k++)
        lookalike = reference::public_key(Scheme::profile_b, bytes_of_value(k));
    for (const Bytes& form :
         {lookalike, in_der(lookalike), compress_point(lookalike), in_der(compress_point(lookalike))})
        CHECK(stored(Scheme::profile_b, form) == in_der(lookalike));
    const Bytes montgomery = in_der(Bytes(30, 9));
    CHECK(stored(Scheme::profile_a, montgomery) == in_der(montgomery));
    CHECK(stored(Scheme::profile_a, in_der(montgomery)) == in_der(montgomery));
}

TEST_CASE_METHOD(LoggedIn, "A private value is taken without its leading zeros, or with one more", "[module]") {
    for (const Scheme profile : both_profiles) {
        const Bytes whole = join({Bytes(2), Bytes(30, 0x47)});
        for (const Bytes& form : {whole, Bytes(30, 0x47), join({Bytes(1), whole})}) {
            const CK_OBJECT_HANDLE key = session.create(private_template(profile).bytes(CKA_VALUE, form));
            CHECK(read_point(session, key) == reference::public_key(profile, whole));
        }
    }
}

TEST_CASE_METHOD(LoggedIn, "Curve25519 is known by each of its names", "[module]") {
    for (const char* name : {"06032b656e", "060a2b060104019755010501", "130a63757276653235353139"}) {
        const CK_OBJECT_HANDLE key =
            session.create(private_template(Scheme::profile_a).bytes(CKA_EC_PARAMS, hex(name)));
        CHECK(to_hex(read_point(session, key)) == "5a8d38864820197c3394b92613b20b91633cbd897119273bf8e4a6f4eec0a650");
    }
}

TEST_CASE_METHOD(LoggedIn, "A bad template gets the standard's code and leaves the store alone", "[module]") {
    const std::string before = read_file(store);
    const auto key = [] { return private_template(Scheme::profile_b).flag(CKA_TOKEN, true); };
    const auto point = [](const Bytes& bytes) {
        return public_template(Scheme::profile_b).flag(CKA_TOKEN, true).bytes(CKA_EC_POINT, bytes);
    };
    CHECK(create(key().without(CKA_CLASS)) == CKR_TEMPLATE_INCOMPLETE);
    CHECK(create(key().without(CKA_VALUE)) == CKR_TEMPLATE_INCOMPLETE);
    CHECK(create(key().without(CKA_EC_PARAMS)) == CKR_TEMPLATE_INCOMPLETE);
    CHECK(create(key().bytes(CKA_VALUE, Bytes(32))) == CKR_ATTRIBUTE_VALUE_INVALID);
    CHECK(create(key().bytes(CKA_VALUE, Bytes(32, 0xff))) == CKR_ATTRIBUTE_VALUE_INVALID);
    CHECK(create(key().bytes(CKA_VALUE, Bytes(33, 1))) == CKR_ATTRIBUTE_VALUE_INVALID);
    CHECK(create(key().bytes(CKA_SIGN, Bytes(4, 1))) == CKR_ATTRIBUTE_VALUE_INVALID);
    CHECK(create(key().bytes(CKA_LABEL, Bytes(65537))) == CKR_ATTRIBUTE_VALUE_INVALID);
    CHECK(create(key().number(CKA_KEY_TYPE, CKK_AES)) == CKR_ATTRIBUTE_VALUE_INVALID);
    CHECK(create(key().number(CKA_KEY_TYPE, CKK_EC_MONTGOMERY)) == CKR_TEMPLATE_INCONSISTENT);
    CHECK(create(key().bytes(CKA_EC_POINT, reference::public_key(Scheme::profile_b, Bytes{1}))) ==
          CKR_TEMPLATE_INCONSISTENT);
    CHECK(create(key().bytes(CKA_EC_PARAMS, hex("06052b81040006"))) == CKR_CURVE_NOT_SUPPORTED);
    CHECK(create(key().bytes(CKA_EC_PARAMS, hex("ffff"))) == CKR_DOMAIN_PARAMS_INVALID);
    CHECK(create(key().bytes(CKA_MODULUS, Bytes(8))) == CKR_ATTRIBUTE_TYPE_INVALID);
    CHECK(create(key().flag(CKA_LOCAL, true)) == CKR_ATTRIBUTE_READ_ONLY);
    CHECK(create(point(join({Bytes{4}, Bytes(64, 1)}))) == CKR_PUBLIC_KEY_INVALID);
    CHECK(create(point(Bytes(40, 4))) == CKR_ATTRIBUTE_VALUE_INVALID);
    CHECK(session.find({}).empty());
    CHECK(read_file(store) == before);
}

TEST_CASE_METHOD(LoggedIn, "A sensitive value comes out through no read, search, edit or copy", "[module]") {
    const Bytes secret = test_key(Scheme::profile_b);
    const CK_OBJECT_HANDLE key = session.create(private_template(Scheme::profile_b).bytes(CKA_LABEL, bytes_of("name")));
    Bytes value(32);
    Bytes label(4);
    std::array<CK_ATTRIBUTE, 4> wanted{{{CKA_VALUE, value.data(), 32},
                                        {CKA_MODULUS, nullptr, 0},
                                        {CKA_EC_POINT, value.data(), 32},
                                        {CKA_LABEL, label.data(), 4}}};
    CHECK(module->C_GetAttributeValue(handle, key, wanted.data(), wanted.size()) == CKR_ATTRIBUTE_SENSITIVE);
    for (std::size_t i = 0; i < 3; i++) CHECK(wanted.at(i).ulValueLen == CK_UNAVAILABLE_INFORMATION);
    CHECK((value == Bytes(32) && text_of(label) == "name"));
    CHECK(session.find(Template().bytes(CKA_VALUE, secret)).empty());

    for (const Template& change : {Template().flag(CKA_SENSITIVE, false), Template().flag(CKA_EXTRACTABLE, true),
                                   Template().bytes(CKA_VALUE, secret), Template().number(CKA_CLASS, CKO_PUBLIC_KEY)}) {
        CHECK(set(key, change) == CKR_ATTRIBUTE_READ_ONLY);
        CHECK(copy(key, change).code == CKR_ATTRIBUTE_READ_ONLY);
    }

    const CK_OBJECT_HANDLE open =
        session.create(private_template(Scheme::profile_b).flag(CKA_SENSITIVE, false).flag(CKA_EXTRACTABLE, true));
    CHECK(session.read(open, CKA_VALUE) == secret);
    CHECK(set(open, Template().flag(CKA_SENSITIVE, true)) == CKR_OK);
    CHECK_HAS(thrown_by([&] { session.read(open, CKA_VALUE); }), "cannot read");
}

TEST_CASE_METHOD(LoggedIn, "Objects are edited, copied and destroyed as their attributes allow", "[module]") {
    const CK_OBJECT_HANDLE key = session.create(private_template(Scheme::profile_a));
    const Template as_token = Template().flag(CKA_TOKEN, true);
    CHECK(set(key, as_token) == CKR_ATTRIBUTE_READ_ONLY);
    const CK_OBJECT_HANDLE twin = copy(key, as_token).key;
    CHECK(session.read(twin, CKA_UNIQUE_ID) != session.read(key, CKA_UNIQUE_ID));
    CHECK(set(twin, Template().bytes(CKA_ID, Bytes{30}).flag(CKA_DESTROYABLE, false).flag(CKA_MODIFIABLE, false)) ==
          CKR_OK);
    CHECK(set(twin, Template().bytes(CKA_ID, Bytes{31})) == CKR_ACTION_PROHIBITED);
    CHECK(module->C_DestroyObject(handle, twin) == CKR_ACTION_PROHIBITED);
    CHECK(module->C_DestroyObject(handle, key) == CKR_OK);
    CHECK(module->C_DestroyObject(handle, key) == CKR_OBJECT_HANDLE_INVALID);
    CHECK(session.find(Template().bytes(CKA_ID, Bytes{30})) == std::vector{twin});
}

TEST_CASE_METHOD(LoggedIn, "Session objects go with their session, and token objects need a writing one", "[module]") {
    {
        const client::TokenSession other(module, 0);
        const CK_OBJECT_HANDLE key = other.create(public_template(Scheme::profile_a));
        CHECK(session.find({}) == std::vector{key});
    }
    CHECK(session.find({}).empty());

    const CK_OBJECT_HANDLE stored = session.create(public_template(Scheme::profile_a).flag(CKA_TOKEN, true));
    REQUIRE(module->C_OpenSession(0, CKF_SERIAL_SESSION, nullptr, nullptr, &handle) == CKR_OK);
    CHECK(create(public_template(Scheme::profile_a)) == CKR_OK);
    CHECK(create(public_template(Scheme::profile_a).flag(CKA_TOKEN, true)) == CKR_SESSION_READ_ONLY);
    CHECK(set(stored, Template().bytes(CKA_ID, Bytes{1})) == CKR_SESSION_READ_ONLY);
    CHECK(module->C_DestroyObject(handle, stored) == CKR_SESSION_READ_ONLY);
}

TEST_CASE_METHOD(LoggedIn, "Data and certificates are stored, and a public session changes only the public ones",
                 "[module]") {
    const Template data =
        Template().number(CKA_CLASS, CKO_DATA).flag(CKA_TOKEN, true).bytes(CKA_VALUE, bytes_of("abc"));
    const Template certificate =
        Template(data).number(CKA_CLASS, CKO_CERTIFICATE).number(CKA_CERTIFICATE_TYPE, CKC_X_509);
    const std::vector shown{session.create(data), session.create(certificate),
                            session.create(public_template(Scheme::profile_a).flag(CKA_TOKEN, true))};
    session.create(Template(data).flag(CKA_PRIVATE, true).bytes(CKA_VALUE, bytes_of("a private note")));
    CHECK(read_file(store).find("a private note") == std::string::npos);
    CHECK(to_hex(session.read(shown[1], CKA_CHECK_VALUE)) == "a9993e"); // FIPS 180's SHA-1 of "abc"
    CHECK(create(Template(certificate).without(CKA_VALUE)) == CKR_TEMPLATE_INCOMPLETE);
    CHECK(create(Template(data).flag(CKA_SIGN, true)) == CKR_ATTRIBUTE_TYPE_INVALID);
    CHECK(create(Template(data).bytes(CKA_VALUE, Bytes((1 << 20) + 1))) == CKR_ATTRIBUTE_VALUE_INVALID);

    REQUIRE(module->C_Logout(handle) == CKR_OK);
    CHECK(session.find({}) == shown);
    const Template large = Template().bytes(CKA_VALUE, Bytes(1 << 20, 1));
    CHECK(set(shown[0], large) == CKR_OK);
    CHECK(set(shown[1], large) == CKR_ATTRIBUTE_READ_ONLY);
    CHECK(module->C_DestroyObject(handle, shown[1]) == CKR_OK);
    CHECK(module->C_DestroyObject(handle, shown[2]) == CKR_USER_NOT_LOGGED_IN);
    REQUIRE(login(CKU_USER, user_pin) == CKR_OK);
    CHECK(session.find(large) == std::vector{shown[0]});
    CHECK(session.find({}).size() == 3);
}

TEST_CASE_METHOD(LoggedIn, "A search by id or label follows edits, and tells the two apart", "[module]") {
    const auto named = [](CK_ATTRIBUTE_TYPE type, std::string_view name) {
        return Template().bytes(type, bytes_of(name));
    };
    const CK_OBJECT_HANDLE first =
        session.generate(CKM_AES_KEY_GEN, named(CKA_LABEL, "x").number(CKA_VALUE_LEN, 16).flag(CKA_TOKEN, true));
    const CK_OBJECT_HANDLE second = session.generate(CKM_AES_KEY_GEN, named(CKA_ID, "x").number(CKA_VALUE_LEN, 16));
    CHECK(session.find(named(CKA_LABEL, "x")) == std::vector{first});
    CHECK(session.find(named(CKA_ID, "")) == std::vector{first});
    REQUIRE(set(first, named(CKA_ID, "x").bytes(CKA_LABEL, bytes_of("y"))) == CKR_OK);
    CHECK(session.find(named(CKA_LABEL, "x")).empty());
    CHECK(session.find(named(CKA_ID, "x")) == std::vector{first, second});
    CHECK(session.find(named(CKA_ID, "x").flag(CKA_TOKEN, false)) == std::vector{second});
    CHECK(session.find(Template().bytes(CKA_OUID, session.read(first, CKA_OUID))) == std::vector{first});
}

TEST_CASE_METHOD(LoggedIn, "Luna's older key types work, and so do its flags on either half of a pair", "[module]") {
    Template both = Template().number(CKA_KEY_TYPE, 0x80000013).bytes(CKA_EC_PARAMS, hex("060a2b060104019755010501"));
    for (const CK_ATTRIBUTE_TYPE flag :
         {CKA_ENCRYPT, CKA_DECRYPT, CKA_SIGN, CKA_VERIFY, CKA_WRAP, CKA_UNWRAP, CKA_SENSITIVE})
        both.flag(flag, true);
    const auto [public_key, private_key] = session.generate_pair(0x80000D01, both, both);
    CHECK(session.read_number(private_key, CKA_KEY_TYPE) == CKK_EC_MONTGOMERY);
    CHECK(session.find(Template().number(CKA_KEY_TYPE, 0x80000013)) == std::vector{public_key, private_key});
}

TEST_CASE_METHOD(LoggedIn, "A logout takes away private keys, stored key material and running operations", "[module]") {
    const Bytes suci = hex(host::suci_a_examples.scheme_outputs[0]);
    const CK_OBJECT_HANDLE hidden = session.create(private_template(Scheme::profile_a).flag(CKA_TOKEN, true));
    const CK_OBJECT_HANDLE visible =
        session.create(private_template(Scheme::profile_a).flag(CKA_TOKEN, true).flag(CKA_PRIVATE, false));
    CK_MECHANISM mechanism = plain(CKM_CLHSM_SUCI);
    REQUIRE(module->C_DecryptInit(handle, &mechanism, hidden) == CKR_OK);

    REQUIRE(module->C_Logout(handle) == CKR_OK);
    CK_ULONG size = 0;
    CHECK(module->C_Decrypt(handle, input_pointer(suci), suci.size(), nullptr, &size) == CKR_OPERATION_NOT_INITIALIZED);
    CHECK(session.find({}) == std::vector{visible});
    CHECK(decrypt(mechanism, hidden, suci) == "CKR_USER_NOT_LOGGED_IN");
    CHECK(decrypt(mechanism, visible, suci) == "CKR_USER_NOT_LOGGED_IN");
    CHECK(module->C_DestroyObject(handle, visible) == CKR_USER_NOT_LOGGED_IN);
    CHECK(create(private_template(Scheme::profile_a)) == CKR_USER_NOT_LOGGED_IN);
    CHECK(create(private_template(Scheme::profile_a).flag(CKA_TOKEN, true).flag(CKA_PRIVATE, false)) ==
          CKR_USER_NOT_LOGGED_IN);

    REQUIRE(login(CKU_USER, user_pin) == CKR_OK);
    CHECK(session.find({}).size() == 2);
    CHECK(decrypt(mechanism, hidden, suci) == "CKR_KEY_HANDLE_INVALID");
    CHECK(decrypt(mechanism, visible, suci) == "00012080f6");
}

} // namespace clhsm::test
