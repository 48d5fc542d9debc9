// Luna's extensions for objects: blobs, destroying several, deriving and wrapping at once, and finding by CKA_OUID.
#include "tests/support/blobs.h"

namespace clhsm::test {
namespace {

// FIPS 197 appendix C.1.
constexpr const char* fips_key = "000102030405060708090a0b0c0d0e0f";
constexpr const char* fips_block = "00112233445566778899aabbccddeeff";
constexpr const char* fips_result = "69c4e0d86a7b0430d8cdb78070b4c55a";

struct Blobs : LoggedIn {
    static Template known(bool is_stored) {
        return secret_template(CKK_AES, hex(fips_key)).flag(CKA_SENSITIVE, true).flag(CKA_TOKEN, is_stored);
    }
    bool works(CK_OBJECT_HANDLE key) const { return encrypt(plain(CKM_AES_ECB), key, hex(fips_block)) == fips_result; }
    std::size_t count() const { return session.find({}).size(); }
};

} // namespace

TEST_CASE_METHOD(Blobs, "Objects leave in a blob, and come back as they were", "[module]") {
    const std::vector keys{session.create(known(true).bytes(CKA_LABEL, bytes_of("kept"))), session.create(known(false)),
                           session.create(private_template(Scheme::profile_a).flag(CKA_TOKEN, true))};
    const auto [code, blob] = extract(handle, keys, CK_TRUE);
    REQUIRE((code == CKR_OK && count() == 0));
    CHECK(to_hex(blob).find(fips_key) == std::string::npos);

    become(CKU_USER, user_pin);
    const std::vector back = insert(handle, blob).items;
    REQUIRE((back.size() == 3 && count() == 3));
    CHECK((works(back[0]) && works(back[1])));
    CHECK(decrypt(plain(CKM_CLHSM_SUCI), back[2], hex(host::suci_a_examples.scheme_outputs[0])) == "00012080f6");
    CHECK(text_of(session.read(back[0], CKA_LABEL)) == "kept");
    CHECK((session.read_flag(back[0], CKA_TOKEN) && !session.read_flag(back[1], CKA_TOKEN)));
    CHECK((session.read_flag(back[0], CKA_SENSITIVE) && !session.read_flag(back[0], CKA_EXTRACTABLE)));
    CHECK(session.read(insert(handle, blob).items.at(0), CKA_OUID) != session.read(back[0], CKA_OUID));

    // No list means all keys, also during a search.
    session.create(Template().number(CKA_CLASS, CKO_DATA));
    REQUIRE(module->C_FindObjectsInit(handle, nullptr, 0) == CKR_OK);
    const Bytes all = extract(handle, {}, CK_TRUE).items;
    CHECK(module->C_FindObjectsFinal(handle) == CKR_OK);
    CHECK(count() == 1);
    CHECK(insert(handle, all).items.size() == 6);
}

TEST_CASE_METHOD(Blobs, "A call that gives no blob or no handles changes nothing", "[module]") {
    std::vector keys{session.create(known(true)), session.create(known(false))};
    Bytes blob = extract(handle, keys).items;
    CK_ULONG size = blob.size() - 1;
    CHECK(EXPORTED(CA_SIMExtract)(handle, 2, keys.data(), 0, 0, 0, nullptr, nullptr, CK_TRUE, &size, blob.data()) ==
          CKR_BUFFER_TOO_SMALL);
    CK_ULONG room = 1;
    CHECK(EXPORTED(CA_SIMInsert)(handle, 0, 0, nullptr, nullptr, size, blob.data(), &room, keys.data()) ==
          CKR_BUFFER_TOO_SMALL);
    CHECK((size == blob.size() && room == 2 && count() == 2));

    const CK_OBJECT_HANDLE lasting = session.create(known(true).flag(CKA_DESTROYABLE, false));
    const CK_OBJECT_HANDLE large =
        session.create(Template().number(CKA_CLASS, CKO_DATA).bytes(CKA_VALUE, Bytes(std::size_t{1} << 18)));
    CHECK(extract(handle, {keys[0], keys[1], lasting}, CK_TRUE).code == CKR_ACTION_PROHIBITED);
    CHECK(extract(handle, {keys[0], large}, CK_TRUE).code == CKR_DATA_LEN_RANGE);
    CHECK(extract(handle, {keys[0], keys[0]}, CK_TRUE).code == CKR_ARGUMENTS_BAD);
    CHECK(extract(handle, {keys[0], 999999}, CK_TRUE).code == CKR_OBJECT_HANDLE_INVALID);
    CHECK(extract(handle, std::vector(2049, keys[0])).code == CKR_ARGUMENTS_BAD);
    const client::TokenSession reading(module, 0, client::TokenSession::Access::read_only);
    CHECK(extract(reading.handle(), keys, CK_TRUE).code == CKR_SESSION_READ_ONLY);
    CHECK(insert(reading.handle(), blob).code == CKR_SESSION_READ_ONLY);
    CHECK((count() == 4 && works(keys[0]) && works(keys[1])));
}

TEST_CASE_METHOD(Blobs, "A blob opens only whole, in its own partition, and for an officer", "[module]") {
    const Bytes blob = extract(handle, {session.create(known(true))}).items;
    for (std::size_t place = 0; place < blob.size(); place += place < 16 ? 1 : 13) {
        Bytes changed = blob;
        changed[place] ^= 1;
        CHECK(insert(handle, changed).code == (place == 0 ? CKR_SIM_VERSION_UNSUPPORTED : CKR_SIM_CORRUPT_DATA));
        CHECK(insert(handle, ByteView(blob).first(place)).code == CKR_SIM_CORRUPT_DATA);
    }
    CHECK(count() == 1);

    prepare(home, 1);
    REQUIRE(module.tokens().at(1).is_initialized());
    const client::TokenSession other(module, 1);
    CHECK(insert(other.handle(), blob).code == CKR_USER_NOT_LOGGED_IN);
    other.login(CKU_USER, bytes_of(user_pin));
    CHECK(insert(other.handle(), blob).code == CKR_SIM_CORRUPT_DATA);

    become(CKU_CRYPTO_USER, crypto_user_pin);
    CHECK(extract(handle, {}).code == CKR_USER_NOT_AUTHORIZED);
    CHECK(insert(handle, blob).code == CKR_USER_NOT_AUTHORIZED);
    become(CKU_SO, so_pin);
    CHECK(insert(handle, blob).code == CKR_USER_NOT_LOGGED_IN);
}

TEST_CASE_METHOD(Blobs, "A blob with passwords needs enough different ones", "[module]") {
    const CK_OBJECT_HANDLE key = session.create(known(false));
    const Bytes blob = extract(handle, {key}, CK_FALSE, {{"one", "two", "three"}, 2}).items;
    for (const Passwords& few : {Passwords(), Passwords({"one", "one"}), Passwords({"one", "tw"})})
        CHECK(insert(handle, blob, few).code == CKR_SIM_AUTHORIZATION_FAILED);
    CHECK(works(insert(handle, blob, Passwords({"three", "one"})).items.at(0)));

    for (const Passwords& bad : {Passwords({"one"}, 0), Passwords({"one"}, 2), Passwords({"one", "one"}, 2),
                                 Passwords({""}, 1), Passwords({}, 1)})
        CHECK(extract(handle, {key}, CK_TRUE, bad).code == CKR_ARGUMENTS_BAD);
    Passwords challenge({"one"}, 1);
    challenge.form = 2;
    CHECK(extract(handle, {key}, CK_TRUE, challenge).code == CKR_SIM_AUTHFORM_INVALID);
    CHECK(works(key));
}

TEST_CASE_METHOD(Blobs, "A blob is no way around a limit, a ban on copies or a duty", "[module]") {
    for (const Template& bound : {known(true).number(CKA_USAGE_LIMIT, 5), known(false).flag(CKA_COPYABLE, false)})
        CHECK(extract(handle, {session.create(bound)}).code == CKR_ACTION_PROHIBITED);
    const CK_OBJECT_HANDLE passing = copy(session.create(known(true)), Template().flag(CKA_TOKEN, false)).key;
    CHECK(extract(handle, {passing}).code == (is_served() ? CKR_ACTION_PROHIBITED : CKR_OK));

    // The duty begins after the blob was made, and this is the key that is otherwise never written down.
    const CK_OBJECT_HANDLE base = session.create(private_template(Scheme::profile_a).flag(CKA_DERIVE, true));
    const Bytes blob = extract(handle, {base}).items;
    Bytes peer = reference::public_key(Scheme::profile_a, Bytes(32, 9));
    CK_ECDH1_DERIVE_PARAMS parameters{CKD_NULL, 0, nullptr, peer.size(), peer.data()};
    const CK_MECHANISM ecdh = with(CKM_ECDH1_DERIVE, parameters);
    REQUIRE(derive_key(ecdh, base, Template().flag(CKA_SENSITIVE, true)).code == CKR_OK);
    become(CKU_USER, user_pin);
    CHECK(derive_key(ecdh, insert(handle, blob).items.at(0), {}).code == CKR_KEY_FUNCTION_NOT_PERMITTED);
}

TEST_CASE_METHOD(Blobs, "Several objects are destroyed together or not at all", "[module]") {
    const auto destroy = [&](std::vector<CK_OBJECT_HANDLE> objects) {
        CK_ULONG destroyed = 99;
        const CK_RV code = EXPORTED(CA_DestroyMultipleObjects)(handle, objects.size(), objects.data(), &destroyed);
        return std::pair(code, destroyed);
    };
    const std::vector keys{session.create(known(false)), session.create(known(true)), session.create(known(true))};
    CHECK(destroy({keys[0], keys[1], 999999}) == std::pair(CKR_OBJECT_HANDLE_INVALID, 0UL));
    CHECK(destroy({keys[1], keys[1]}) == std::pair(CKR_ARGUMENTS_BAD, 0UL));
    CHECK((count() == 3 && works(keys[0]) && works(keys[1])));
    CHECK(destroy(keys) == std::pair(CKR_OK, 3UL));
    CHECK((count() == 0 && !works(keys[0]) && !works(keys[1])));
}

TEST_CASE_METHOD(Blobs, "Deriving and wrapping at once obeys the rules of both, and leaves no key", "[module]") {
    const CK_OBJECT_HANDLE base =
        session.create(secret_template(CKK_AES, hex(fips_key)).flag(CKA_EXTRACTABLE, true).flag(CKA_DERIVE, true));
    const CK_OBJECT_HANDLE kek = session.create(known(false).flag(CKA_WRAP, true));
    Bytes block = hex(fips_block);
    CK_KEY_DERIVATION_STRING_DATA data{block.data(), block.size()};
    CK_MECHANISM derivation = with(CKM_AES_ECB_ENCRYPT_DATA, data);
    CK_MECHANISM kwp = plain(CKM_AES_KWP);
    const auto run = [&](const Template& wanted) {
        std::vector<CK_ATTRIBUTE> list = wanted.attributes();
        return asked_twice<CK_BYTE>([&](CK_ULONG* size, CK_BYTE* wrapped) {
            return EXPORTED(CA_DeriveKeyAndWrap)(handle, &derivation, base, list.data(), list.size(), &kwp, kek,
                                                 wrapped, size);
        });
    };
    Template wanted = Template().flag(CKA_EXTRACTABLE, true).flag(CKA_TOKEN, true).flag(CKA_DESTROYABLE, false);
    CHECK(decrypt(kwp, kek, run(wanted).items) == fips_result);
    CHECK(run(wanted.flag(CKA_SENSITIVE, true)).code == CKR_KEY_NOT_WRAPPABLE);
    CHECK_HAS(std::string(module.batch().GetLastError()), "a sensitive key is wrapped only");
    CHECK(count() == 2);
}

TEST_CASE_METHOD(Blobs, "A session gives its container and the time, and an object is found by its CKA_OUID",
                 "[module]") {
    std::array<CK_ULONG, 4> told{9, 9, 9, 9};
    REQUIRE(EXPORTED(CA_GetSessionInfo)(handle, &told.at(0), &told.at(1), &told.at(2), &told.at(3)) == CKR_OK);
    CHECK(told == std::array<CK_ULONG, 4>{0, 0, 0, CKS_RW_USER_FUNCTIONS});

    const std::time_t before = std::time(nullptr);
    CK_ULONG seconds = 0;
    CHECK(EXPORTED(CA_GetTime)(handle + 999, &seconds) == CKR_SESSION_HANDLE_INVALID);
    REQUIRE(EXPORTED(CA_GetTime)(handle, &seconds) == CKR_OK);
    CHECK((std::cmp_greater_equal(seconds, before) && std::cmp_less_equal(seconds, std::time(nullptr))));

    session.create(known(true));
    const CK_OBJECT_HANDLE key = session.create(known(GENERATE(false, true)));
    Bytes ouid = session.read(key, CKA_OUID);
    CK_ULONG type = 9;
    CK_ULONG found = 0;
    CHECK(EXPORTED(CA_GetObjectHandle)(0, 0, ouid.data(), &type, &found) == CKR_OK);
    CHECK((type == CK_CRYPTOKI_ELEMENT && found == key));
    CHECK(EXPORTED(CA_GetObjectHandle)(0, 1, ouid.data(), &type, &found) == CKR_ARGUMENTS_BAD);
    module->C_Logout(handle);
    CHECK(EXPORTED(CA_GetObjectHandle)(0, 0, ouid.data(), &type, &found) == CKR_OBJECT_HANDLE_INVALID);
}

} // namespace clhsm::test
