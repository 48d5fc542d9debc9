// Each way in which a sensitive key or a Ki could come out, and the safe use beside it.
#include "clients/token/columns.h"
#include "emulator/hsm.h"
#include "tests/support/token.h"

namespace clhsm::test {
namespace {

constexpr const char* not_permitted = "CKR_KEY_FUNCTION_NOT_PERMITTED";

struct Secrecy : LoggedIn {
    static Template hidden(Template key) { return key.flag(CKA_SENSITIVE, true).flag(CKA_EXTRACTABLE, true); }
    static Template open_secret() {
        return typed(CKO_SECRET_KEY, CKK_GENERIC_SECRET).flag(CKA_SENSITIVE, false).flag(CKA_EXTRACTABLE, true);
    }
    static Template to_wrap(Template key) { return key.flag(CKA_WRAP, true).flag(CKA_UNWRAP, true); }
    static Template named(Template key, const char* label) {
        return key.flag(CKA_TOKEN, true).bytes(CKA_LABEL, bytes_of(label));
    }

    CK_OBJECT_HANDLE find(const char* label) const {
        return session.find(Template().bytes(CKA_LABEL, bytes_of(label))).at(0);
    }
    void set_policy(emulator::KeyPolicy keys) const {
        change_policy([&](emulator::Policy& policy) { policy.keys = keys; });
    }
    // As `clhsm key trust` does.
    void trust(const char* label) const {
        emulator::Store file(home);
        const emulator::Login login = emulator::authenticate(file, 0, CKU_SO, bytes_of(so_pin));
        const auto all = [&] {
            emulator::Store::Transaction transaction(file, emulator::Store::Access::read);
            return emulator::Replica(login).catch_up(transaction, transaction.partition(0).value()).objects;
        }();
        for (const auto& [id, object] : all) {
            if (text_of(object.bytes(CKA_LABEL)) == label) emulator::set_trust(file, login, id, object, true);
        }
    }
    std::string vector_from(CK_OBJECT_HANDLE storage_key) {
        return sign(with(CKM_MILENAGE, milenage), storage_key, op);
    }
    void provision(CK_OBJECT_HANDLE storage_key) {
        wrapped_ki = hex(encrypt(kwp, storage_key, ki));
        milenage = {0, wrapped_ki.size(), wrapped_ki.data(), op.size(), op.data(), 0, 0, {}, {}};
    }

    CK_MECHANISM kwp = plain(CKM_AES_KWP);
    CK_RSA_PKCS_OAEP_PARAMS oaep_parameters{CKM_SHA_1, CKG_MGF1_SHA1, CKZ_DATA_SPECIFIED, nullptr, 0};
    CK_MECHANISM oaep = with(CKM_RSA_PKCS_OAEP, oaep_parameters);
    CK_OBJECT_HANDLE target = session.create(hidden(secret_template(CKK_AES, Bytes(16, 7))));
    Bytes ki = Bytes(16, 0x4b);
    Bytes op = Bytes(16, 0x0b);
    Bytes wrapped_ki;
    CK_MILENAGE_SIGN_PARAMS milenage{};
};

} // namespace

TEST_CASE_METHOD(Secrecy, "A key with every use wraps readable keys, and sensitive ones only in an open partition",
                 "[module]") {
    const CK_OBJECT_HANDLE kek =
        session.generate(CKM_AES_KEY_GEN, named(to_wrap(aes_template()), "kek").flag(CKA_DECRYPT, true));
    const CK_OBJECT_HANDLE stored = copy(target, named({}, "stored")).key;
    const CK_OBJECT_HANDLE plain_key = session.create(named(open_secret(), "plain").bytes(CKA_VALUE, ki));
    CHECK(decrypt(kwp, kek, hex(wrap(kwp, kek, plain_key))) == to_hex(ki));
    CHECK(wrap(kwp, kek, stored) == "CKR_KEY_NOT_WRAPPABLE");
    become(CKU_USER, user_pin);
    CHECK(decrypt(kwp, find("kek"), hex(encrypt(kwp, find("kek"), ki))) == to_hex(ki));

    set_policy(emulator::KeyPolicy::open);
    const Bytes wrapped = hex(wrap(kwp, find("kek"), find("stored")));
    CHECK(decrypt(kwp, find("kek"), wrapped) == to_hex(Bytes(16, 7)));

    // The log tells what was wrapped meanwhile, as it does of an earlier release.
    set_policy(emulator::KeyPolicy::usual);
    become(CKU_USER, user_pin);
    CHECK(decrypt(kwp, find("kek"), wrapped) == not_permitted);
    CHECK(unwrap(kwp, find("kek"), wrapped, open_secret()).code == CKR_TEMPLATE_INCONSISTENT);
    CHECK(unwrap(kwp, find("kek"), wrapped, typed(CKO_SECRET_KEY, CKK_AES)).code == CKR_OK);
}

TEST_CASE_METHOD(Secrecy, "A key moves under a trusted one, which no copy of that one can open", "[module]") {
    const CK_OBJECT_HANDLE transport =
        session.create(named(to_wrap(secret_template(CKK_AES, Bytes(32, 1))), "transport"));
    const CK_OBJECT_HANDLE twin =
        copy(transport, Template().flag(CKA_TOKEN, false).flag(CKA_PRIVATE, false).bytes(CKA_LABEL, {})).key;
    CHECK(wrap(kwp, transport, target) == "CKR_KEY_NOT_WRAPPABLE");
    trust("transport");
    CHECK(wrap(plain(CKM_AES_ECB), transport, target) == "CKR_MECHANISM_INVALID");
    const Bytes wrapped = hex(wrap(kwp, transport, target));
    CHECK(session.read(unwrap(kwp, transport, wrapped, typed(CKO_SECRET_KEY, CKK_AES)).key, CKA_CHECK_VALUE) ==
          session.read(target, CKA_CHECK_VALUE));
    CHECK(unwrap(kwp, twin, wrapped, open_secret()).code == CKR_TEMPLATE_INCONSISTENT);
    REQUIRE((module->C_DestroyObject(handle, transport) == CKR_OK && module->C_Logout(handle) == CKR_OK));
    const std::string refusal = is_served() ? "CKR_USER_NOT_LOGGED_IN" : not_permitted; // there the copy has ended too
    CHECK(decrypt(kwp, twin, wrapped) == refusal);
    CHECK(decrypt(plain(CKM_AES_ECB), twin, Bytes(16)) == refusal);

    become(CKU_USER, user_pin);
    session.create(named(to_wrap(secret_template(CKK_AES, Bytes(32, 2))), "known").flag(CKA_EXTRACTABLE, true));
    CHECK_HAS(thrown_by([&] { trust("known"); }), "can be read");
}

TEST_CASE_METHOD(Secrecy, "The private half of a trusted RSA key unwraps and signs, but is no oracle", "[module]") {
    const auto [wrapper, opener] = session.generate_pair(
        CKM_RSA_PKCS_KEY_PAIR_GEN, named(Template().number(CKA_MODULUS_BITS, 1024), "public").flag(CKA_WRAP, true),
        Template().flag(CKA_UNWRAP, true).flag(CKA_DECRYPT, true));
    CHECK(wrap(oaep, wrapper, target) == "CKR_KEY_NOT_WRAPPABLE");
    trust("public");
    CHECK(wrap(plain(CKM_RSA_PKCS), wrapper, target) == "CKR_MECHANISM_INVALID");
    const Bytes wrapped = hex(wrap(oaep, wrapper, target));
    CHECK(decrypt(oaep, opener, wrapped) == not_permitted);
    for (const CK_MECHANISM_TYPE type : {CKM_RSA_X_509, CKM_RSA_PKCS})
        CHECK(sign(plain(type), opener, wrapped) == not_permitted);
    CHECK(sign(plain(CKM_SHA256_RSA_PKCS), opener, wrapped).size() == 256);
    CHECK(unwrap(oaep, opener, wrapped, typed(CKO_SECRET_KEY, CKK_AES)).code == CKR_OK);
}

TEST_CASE_METHOD(Secrecy, "Once a key serves Milenage it opens nothing, and still wraps", "[module]") {
    const CK_OBJECT_HANDLE key = session.generate(CKM_AES_KEY_GEN, named(aes_template(), "storage"));
    provision(key);
    const client::TokenSession other(module, 0);
    REQUIRE(module->C_DecryptInit(other.handle(), &kwp, key) == CKR_OK);
    CHECK(module->C_DecryptUpdate(other.handle(), wrapped_ki.data(), 8, op.data(),
                                  std::array<CK_ULONG, 1>{16}.data()) == CKR_OK);
    const std::string vector = vector_from(key);
    REQUIRE(vector.size() == 140);
    CK_ULONG size = op.size();
    CHECK(module->C_DecryptUpdate(other.handle(), &wrapped_ki[8], 16, op.data(), &size) ==
          CKR_KEY_FUNCTION_NOT_PERMITTED);

    become(CKU_USER, user_pin);
    const CK_OBJECT_HANDLE twin = copy(find("storage"), Template().flag(CKA_TOKEN, false).flag(CKA_UNWRAP, true)).key;
    CHECK(decrypt(kwp, twin, wrapped_ki) == not_permitted);
    const Template generic = typed(CKO_SECRET_KEY, CKK_GENERIC_SECRET);
    for (const Template& wanted :
         {open_secret(), typed(CKO_SECRET_KEY, CKK_AES), Template(generic).flag(CKA_DERIVE, true),
          Template(generic).flag(CKA_EXTRACTABLE, true)})
        CHECK(unwrap(kwp, twin, wrapped_ki, wanted).code == CKR_TEMPLATE_INCONSISTENT);

    // As Thales's benchmark brings its OP in.
    provision(twin);
    milenage.ulMilenageFlags = LUNA_5G_OP_OBJECT;
    milenage.hSecondaryKey = unwrap(kwp, twin, hex(encrypt(kwp, twin, op)), generic).key;
    CHECK(vector_from(twin) == vector);
    CHECK(set(milenage.hSecondaryKey, Template().flag(CKA_SIGN, true)) == CKR_ACTION_PROHIBITED);
    CHECK(vector_from(session.generate(CKM_AES_KEY_GEN, aes_template().flag(CKA_EXTRACTABLE, true))) == not_permitted);
    CHECK(session.find(Template().number(CKA_CLASS, CKO_DATA)).empty());
}

TEST_CASE_METHOD(Secrecy, "Milenage's secret constants run only with an OP that the security officer trusts",
                 "[module]") {
    const CK_OBJECT_HANDLE key = session.generate(CKM_AES_KEY_GEN, aes_template());
    provision(key);
    milenage.ulMilenageFlags = LUNA_5G_USER_DEFINED_RC;
    milenage.hRCKey = session.create(open_secret().bytes(CKA_VALUE, Bytes(85, 9)));
    const std::string vector = vector_from(key);
    REQUIRE(vector.size() == 140);
    REQUIRE(set(milenage.hRCKey, Template().flag(CKA_SENSITIVE, true)) == CKR_OK);
    CHECK(vector_from(key) == not_permitted);
    milenage.ulMilenageFlags |= LUNA_5G_OP_OBJECT;
    milenage.hSecondaryKey = session.create(named(secret_template(CKK_GENERIC_SECRET, op), "op"));
    CHECK(vector_from(key) == not_permitted);
    trust("op");
    CHECK(vector_from(key) == vector);

    // An item cannot bring an OP of its own.
    CK_MECHANISM mechanism = with(CKM_MILENAGE, milenage);
    Bytes result(70);
    std::uint32_t status = 0;
    std::uint32_t length = 0;
    const std::array columns{CLHSM_COLUMN{CLHSM_COLUMN_RESULT, result.data(), 70, 70, nullptr, &length},
                             CLHSM_COLUMN{CLHSM_COLUMN_OPERATOR_KEY, op.data(), 16, 16, nullptr, nullptr}};
    for (const CK_ULONG count : {1UL, 2UL}) {
        const CLHSM_BATCH batch{sizeof batch, CKF_SIGN, &mechanism, key, 1, columns.data(), count, &status, 0};
        CHECK(module.batch().Run(handle, &batch) == (count == 1 ? CKR_OK : CKR_ARGUMENTS_BAD));
    }
}

TEST_CASE_METHOD(Secrecy, "ECIES's XOR form takes data of the one length that its parameters give", "[module]") {
    const CK_OBJECT_HANDLE public_key = session.create(public_template(Scheme::profile_a));
    const CK_OBJECT_HANDLE private_key = session.create(private_template(Scheme::profile_a));
    CK_ECIES_PARAMS parameters{CKDHP_STANDARD, CKD_SHA256_KDF, 0, nullptr, CKES_XOR, 320, CKMS_HMAC_SHA256, 256, 256, 0,
                               nullptr};
    const CK_MECHANISM ecies = with(CKM_ECIES, parameters);
    CHECK(encrypt(ecies, public_key, Bytes(39)) == "CKR_DATA_LEN_RANGE");
    const Bytes sealed = hex(encrypt(ecies, public_key, Bytes(40)));
    CHECK(decrypt(ecies, private_key, sealed) == to_hex(Bytes(40)));

    // Zeros show the key stream, and with it the MAC key for eight bytes.
    const Bytes chosen = hex("0102030405060708");
    const CK_OBJECT_HANDLE mac_key =
        session.create(secret_template(CKK_GENERIC_SECRET, ByteView(sealed).subspan(40, 32)));
    const Bytes forged = join({ByteView(sealed).first(32), chosen, hex(sign(plain(CKM_SHA256_HMAC), mac_key, chosen))});
    CHECK(decrypt(ecies, private_key, forged) == "CKR_ENCRYPTED_DATA_LEN_RANGE");
    parameters.ulEncKeyLenInBits = 0;
    CHECK(decrypt(ecies, private_key, forged) == "CKR_MECHANISM_PARAM_INVALID");
    set_policy(emulator::KeyPolicy::open);
    CHECK(decrypt(ecies, private_key, forged).size() == 16);
}

TEST_CASE_METHOD(Secrecy, "What gave a sensitive key gives no readable one, by any route", "[module]") {
    Bytes peer = reference::public_key(Scheme::profile_a, Bytes(32, 3));
    CK_ECDH1_DERIVE_PARAMS agreement{CKD_NULL, 0, nullptr, peer.size(), peer.data()};
    const CK_MECHANISM ecdh = with(CKM_ECDH1_DERIVE, agreement);
    const CK_OBJECT_HANDLE base = session.create(private_template(Scheme::profile_a).flag(CKA_DERIVE, true));
    copy(base, named({}, "twin"));
    CHECK(derive_key(ecdh, base, open_secret()).code == CKR_OK);
    CHECK(derive_key(ecdh, base, hidden({}).number(CKA_VALUE_LEN, 15)).code == CKR_KEY_SIZE_RANGE);
    CHECK(derive_key(ecdh, base, hidden({})).code == CKR_OK);
    CHECK(derive_key(ecdh, base, open_secret()).code == CKR_KEY_FUNCTION_NOT_PERMITTED);

    // Another process finds that on the copy in the store.
    emulator::Hsm hsm(home, {});
    emulator::Partition& partition = hsm.session(hsm.open_session(0, true))->partition();
    partition.login(CKU_USER, bytes_of(user_pin));
    CHECK(partition.duties().of(*partition.objects().find(partition.objects().search({}).at(0))) ==
          emulator::Duty::deriving);

    // Handshakes write nothing, and their notes outlast the tidying of others'.
    const std::string before = read_file(store);
    const auto shake_hands = [&] {
        const auto [half, own] =
            session.generate_pair(CKM_EC_MONTGOMERY_KEY_PAIR_GEN, key_template(CKO_PUBLIC_KEY, Scheme::profile_a),
                                  Template().flag(CKA_DERIVE, true));
        for (const CK_OBJECT_HANDLE done : {half, derive_key(ecdh, own, hidden({})).key})
            module->C_DestroyObject(handle, done);
        return own;
    };
    const CK_OBJECT_HANDLE first = shake_hands();
    for (int turn = 0; turn < (is_served() ? 5 : 1100); turn++) module->C_DestroyObject(handle, shake_hands());
    CHECK(derive_key(ecdh, first, open_secret()).code == CKR_KEY_FUNCTION_NOT_PERMITTED);
    CHECK((read_file(store) == before));
}

} // namespace clhsm::test
