#include "emulator/partition/meter.h"
#include "tests/support/token.h"

namespace clhsm::test {
namespace {

CK_FLAGS flags_of(const client::Module& module) { return module.tokens().front().info.flags; }

CK_RV set_role_pin(CK_SESSION_HANDLE handle, CK_USER_TYPE role, std::string_view pin) {
    return EXPORTED(CA_InitRolePIN)(handle, role, input_pointer(bytes_of(pin)), pin.size());
}

} // namespace

TEST_CASE_METHOD(LoggedIn, "The limited crypto officer manages keys, but no PINs or limits", "[module]") {
    constexpr std::string_view pin = "limited officer's pin";
    REQUIRE(set_role_pin(handle, CKU_LIMITED_CRYPTO_OFFICER, pin) == CKR_OK);
    become(CKU_LIMITED_CRYPTO_OFFICER, pin);
    const CK_OBJECT_HANDLE key =
        session.generate(CKM_AES_KEY_GEN, aes_template().flag(CKA_TOKEN, true).number(CKA_USAGE_LIMIT, 1));
    CHECK(set(key, Template().bytes(CKA_LABEL, bytes_of("renamed"))) == CKR_OK);
    for (const CK_ATTRIBUTE_TYPE type : {CKA_USAGE_LIMIT, CKA_USAGE_COUNT})
        CHECK(set(key, Template().number(type, 0)) == CKR_USER_NOT_AUTHORIZED);
    for (const CK_USER_TYPE role : {CKU_CRYPTO_USER, CKU_CRYPTO_OFFICER, CKU_LIMITED_CRYPTO_OFFICER})
        CHECK(set_role_pin(handle, role, pin) == CKR_USER_NOT_LOGGED_IN);
    CHECK(module->C_DestroyObject(handle, key) == CKR_OK);
}

TEST_CASE_METHOD(LoggedIn, "The crypto user uses keys, and cannot make, change, wrap or destroy them", "[module]") {
    const CK_OBJECT_HANDLE shown = session.create(public_template(Scheme::profile_a).flag(CKA_TOKEN, true));
    session.generate(CKM_AES_KEY_GEN, aes_template()
                                          .flag(CKA_TOKEN, true)
                                          .flag(CKA_WRAP, true)
                                          .flag(CKA_UNWRAP, true)
                                          .flag(CKA_DERIVE, true)
                                          .flag(CKA_EXTRACTABLE, true));
    become(CKU_CRYPTO_USER, crypto_user_pin);
    const CK_OBJECT_HANDLE key = session.find(Template().number(CKA_CLASS, CKO_SECRET_KEY)).at(0);
    const Bytes wrapped = hex(encrypt(plain(CKM_AES_KWP), key, Bytes(16, 7)));
    CHECK(decrypt(plain(CKM_AES_KWP), key, wrapped) == to_hex(Bytes(16, 7)));

    const std::string before = read_file(store);
    CHECK_HAS(thrown_by([&] { session.generate(CKM_AES_KEY_GEN, aes_template()); }), "CKR_USER_NOT_AUTHORIZED");
    CHECK(create(secret_template(CKK_AES, Bytes(16)).flag(CKA_PRIVATE, false)) == CKR_USER_NOT_AUTHORIZED);
    CHECK(create(public_template(Scheme::profile_b).flag(CKA_TOKEN, true)) == CKR_USER_NOT_AUTHORIZED);
    CHECK(copy(key, Template().flag(CKA_TOKEN, false)).code == CKR_USER_NOT_AUTHORIZED);
    CHECK(derive_key(plain(CKM_SHA256_KEY_DERIVATION), key, {}).code == CKR_USER_NOT_AUTHORIZED);
    CHECK(unwrap(plain(CKM_AES_KWP), key, wrapped, typed(CKO_SECRET_KEY, CKK_AES)).code == CKR_USER_NOT_AUTHORIZED);
    CHECK(wrap(plain(CKM_AES_KWP), key, key) == "CKR_USER_NOT_AUTHORIZED");
    for (const CK_OBJECT_HANDLE object : {key, shown}) {
        CHECK(set(object, Template().bytes(CKA_ID, Bytes{1})) == CKR_USER_NOT_AUTHORIZED);
        CHECK(module->C_DestroyObject(handle, object) == CKR_USER_NOT_AUTHORIZED);
    }
    CHECK(set_role_pin(handle, CKU_CRYPTO_OFFICER, "taken over") == CKR_USER_NOT_LOGGED_IN);
    CHECK(read_file(store) == before);
    CHECK(create(public_template(Scheme::profile_b)) == CKR_OK);
}

TEST_CASE_METHOD(LoggedIn, "The security officer and the auditor see no private object and use no stored key",
                 "[module]") {
    session.generate(CKM_AES_KEY_GEN, aes_template().flag(CKA_TOKEN, true));
    const CK_OBJECT_HANDLE open = session.generate(
        CKM_AES_KEY_GEN, aes_template().flag(CKA_TOKEN, true).flag(CKA_PRIVATE, false).flag(CKA_EXTRACTABLE, true));
    for (const auto& [role, pin] : {std::pair(CKU_SO, so_pin), std::pair(CKU_AUDIT, auditor_pin)}) {
        become(role, pin);
        CHECK(session.find({}) == std::vector{open});
        CHECK(encrypt(plain(CKM_AES_ECB), open, Bytes(16)) == "CKR_USER_NOT_LOGGED_IN");
        CHECK_HAS(thrown_by([&] { session.read(open, CKA_VALUE); }), "CKR_ATTRIBUTE_SENSITIVE");
    }
    CHECK(module->C_DestroyObject(handle, open) == CKR_USER_NOT_AUTHORIZED);
    emulator::Store file(home);
    CHECK(emulator::authenticate(file, 0, CKU_AUDIT, bytes_of(auditor_pin)).partition_key.empty());
}

TEST_CASE_METHOD(LoggedIn, "Wrong PINs count down in the token's flags, and lock one role until it is given a new PIN",
                 "[module]") {
    constexpr CK_FLAGS state =
        CKF_USER_PIN_COUNT_LOW | CKF_USER_PIN_FINAL_TRY | CKF_USER_PIN_LOCKED | CKF_SO_PIN_COUNT_LOW;
    session.generate(CKM_AES_KEY_GEN, aes_template().flag(CKA_TOKEN, true));
    change_policy([](emulator::Policy& policy) { policy.login_attempts = 3; });
    module->C_Logout(handle);
    CHECK(login(CKU_USER, "wrong") == CKR_PIN_INCORRECT);
    CHECK((flags_of(module) & state) == CKF_USER_PIN_COUNT_LOW);
    become(CKU_USER, user_pin);
    CHECK((flags_of(module) & state) == 0);

    // C_SetPIN is no way around the count.
    const auto change = [&](std::string_view old) {
        return module->C_SetPIN(handle, input_pointer(bytes_of(old)), old.size(), input_pointer(bytes_of("the next")),
                                8);
    };
    CHECK(change("wrong") == CKR_PIN_INCORRECT);
    CHECK(change("") == CKR_PIN_INCORRECT);
    CHECK((flags_of(module) & state) == (CKF_USER_PIN_COUNT_LOW | CKF_USER_PIN_FINAL_TRY));
    CHECK(change("wrong") == CKR_PIN_INCORRECT);
    CHECK(change(user_pin) == CKR_PIN_LOCKED);
    module->C_Logout(handle);
    change_policy([](emulator::Policy& policy) { policy.login_attempts = 50; });
    CHECK(login(CKU_USER, user_pin) == CKR_PIN_LOCKED);
    CHECK((flags_of(module) & state) == (CKF_USER_PIN_COUNT_LOW | CKF_USER_PIN_LOCKED));
    CHECK(login(CKU_CRYPTO_USER, crypto_user_pin) == CKR_OK);

    become(CKU_SO, so_pin);
    REQUIRE(module->C_InitPIN(handle, input_pointer(bytes_of("a fresh one")), 11) == CKR_OK);
    become(CKU_USER, "a fresh one");
    CHECK(session.find({}).size() == 1);
}

TEST_CASE_METHOD(LoggedIn, "The crypto officer sets the crypto user's PIN, and no other", "[module]") {
    CHECK(set_role_pin(handle, CKU_AUDIT, "mine now") == CKR_USER_NOT_LOGGED_IN);
    CHECK(set_role_pin(handle, CKU_SO, "mine now") == CKR_USER_TYPE_INVALID);
    CHECK(set_role_pin(handle, CKU_CRYPTO_USER, "abc") == CKR_PIN_LEN_RANGE);
    CHECK(set_role_pin(handle, CKU_CRYPTO_USER, "another one") == CKR_OK);
    module->C_Logout(handle);
    CHECK(login(CKU_CRYPTO_USER, crypto_user_pin) == CKR_PIN_INCORRECT);
    CHECK(login(0x80000077, "another one") == CKR_USER_TYPE_INVALID);
    CHECK(login(CKU_CRYPTO_USER, "another one") == CKR_OK);
}

TEST_CASE_METHOD(LoggedIn, "Partitions have their own logins and objects", "[module]") {
    const CK_OBJECT_HANDLE key = session.generate(CKM_AES_KEY_GEN, aes_template().flag(CKA_TOKEN, true));
    const client::TokenSession other(module, prepare(home, 1));
    CK_SESSION_INFO info{};
    REQUIRE(module->C_GetSessionInfo(other.handle(), &info) == CKR_OK);
    CHECK(info.state == CKS_RW_PUBLIC_SESSION);
    other.login(CKU_USER, bytes_of(user_pin));
    CHECK(other.find({}).empty());
    CHECK_HAS(thrown_by([&] { other.read(key, CKA_LABEL); }), "CKR_OBJECT_HANDLE_INVALID");
}

TEST_CASE_METHOD(LoggedIn, "A key that always authenticates needs the PIN for each signature", "[module]") {
    const CK_OBJECT_HANDLE key =
        session.create(private_template(Scheme::profile_b).flag(CKA_ALWAYS_AUTHENTICATE, true));
    CK_MECHANISM mechanism = plain(CKM_ECDSA);
    Bytes buffer(64);
    CK_ULONG size = buffer.size();
    CHECK(login(CKU_CONTEXT_SPECIFIC, user_pin) == CKR_OPERATION_NOT_INITIALIZED);
    REQUIRE(module->C_SignInit(handle, &mechanism, key) == CKR_OK);
    CHECK(login(CKU_CONTEXT_SPECIFIC, "wrong") == CKR_PIN_INCORRECT);
    CHECK(login(CKU_CONTEXT_SPECIFIC, user_pin) == CKR_OK);
    CHECK(module->C_Sign(handle, buffer.data(), 32, buffer.data(), &size) == CKR_OK);
    CHECK(sign(mechanism, key, Bytes(32)) == "CKR_USER_NOT_LOGGED_IN");
    CHECK(set(key, Template().flag(CKA_ALWAYS_AUTHENTICATE, false)) == CKR_ATTRIBUTE_READ_ONLY);
    const CLHSM_BATCH batch{sizeof batch, CKF_SIGN, &mechanism, key, 0, nullptr, 0, nullptr, 0};
    CHECK(module.batch().Run(handle, &batch) == CKR_USER_NOT_LOGGED_IN);
}

TEST_CASE("The pace gives both profiles their turns on one appliance, and saves up nothing while idle", "[module]") {
    using namespace std::chrono_literals;
    emulator::Meter meter;
    CHECK(meter.book(host::Curve::x25519, 1660) == emulator::Meter::Clock::time_point());
    const auto start = emulator::Meter::Clock::time_point(100s);
    const auto booked = [&](host::Curve curve, std::size_t items, std::chrono::seconds later) {
        return std::chrono::round<std::chrono::milliseconds>(meter.book(curve, items, start + later) - start).count();
    };
    CHECK(booked(host::Curve::x25519, 1660, 0s) == 998);
    CHECK(booked(host::Curve::p256, 3035, 0s) == 1498);
    CHECK(booked(host::Curve::p256, 6070, 60s) == 60998);
}

} // namespace clhsm::test
