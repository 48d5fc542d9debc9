#include "clients/token/columns.h"
#include "tests/support/token.h"

#include <nlohmann/json.hpp>

namespace clhsm::test {
namespace {

// TS 35.207 test set 1, and TS 35.232 test sets 1 and 2.
constexpr const char* examples = R"({
    "milenage": [{"K": "465b5ce8b199b49faa5f0a2ee238a6bc", "RAND": "23553cbe9637a89d218ae64dae47bf35",
        "SQN": "ff9bb4d0b607", "AMF": "b9b9", "OP": "cdc202d5123e20f62b6d676ac72cb318",
        "OPc": "cd63cb71954a9f4e48a5994e37a02baf", "f1": "4a9ffac354dfafb3", "f1*": "01cfaf9ec4e871e9",
        "f2": "a54211d5e3ba50bf", "f3": "b40ba9a3c58b2a05bbf0d987b21bf8cb", "f4": "f769bcd751044604127672711c6d3441",
        "f5": "aa689c648370", "f5*": "451e8beca43b"}],
    "tuak": [{"K": "abababababababababababababababab", "RAND": "42424242424242424242424242424242",
        "SQN": "111111111111", "AMF": "ffff", "iterations": 1,
        "TOP": "5555555555555555555555555555555555555555555555555555555555555555",
        "TOPc": "bd04d9530e87513c5d837ac2ad954623a8e2330c115305a73eb45d1f40cccbff", "f1": "f9a54e6aeaa8618d",
        "f1*": "e94b4dc6c7297df3", "f2": "657acd64", "f3": "d71a1e5c6caffe986a26f783e5c78be1",
        "f4": "be849fa2564f869aecee6f62d4337e72", "f5": "719f1e9b9054", "f5*": "e7af6b3d0e38"},
       {"K": "fffefdfcfbfaf9f8f7f6f5f4f3f2f1f0efeeedecebeae9e8e7e6e5e4e3e2e1e0",
        "RAND": "0123456789abcdef0123456789abcdef", "SQN": "0123456789ab", "AMF": "abcd", "iterations": 1,
        "TOP": "808182838485868788898a8b8c8d8e8f909192939495969798999a9b9c9d9e9f",
        "TOPc": "305425427e18c503c8a4b294ea72c95d0c36c6c6b29d0c65de5974d5977f8524",
        "f1": "c0b8c2d4148ec7aa5f1d78a97e4d1d58", "f1*": "ef81af7290f7842c6ceafa537fa0745b", "f2": "e9d749dc4eea0035",
        "f3": "a4cb6f6529ab17f8337f27baa8234d47", "f4": "2274155ccf4199d5e2abcbf621907f90", "f5": "480a9345cc1e",
        "f5*": "f84eb338848c"}]})";

using Json = nlohmann::json;

struct Authentication : LoggedIn {
    CK_OBJECT_HANDLE storage_key = session.generate(CKM_AES_KEY_GEN, aes_template().flag(CKA_DECRYPT, false));
    Json set = Json::parse(examples).at("milenage").at(0);
    Bytes wrapped_key;
    Bytes operator_key;
    CK_MILENAGE_SIGN_PARAMS milenage{};
    CK_TUAK_SIGN_PARAMS tuak{};

    std::string text(const std::string& name) const { return set.at(name).get<std::string>(); }
    Bytes wrapped(ByteView key) const { return hex(encrypt(plain(CKM_AES_KWP), storage_key, key)); }

    std::string masked(const char* mask) const {
        Bytes sqn = hex(text("SQN"));
        for (std::size_t i = 0; i < sqn.size(); i++) sqn[i] ^= hex(text(mask))[i];
        return to_hex(sqn);
    }
    std::string vector() const {
        return text("RAND") + text("f2") + text("f3") + text("f4") + masked("f5") + text("f1");
    }

    // The mechanism for the set's vectors. Those for its resynchronisation and its AUTS are the next two.
    CK_MECHANISM prepare(CK_ULONG flags, CK_MECHANISM_TYPE step = 0) {
        const bool is_tuak = set.contains("TOP");
        wrapped_key = wrapped(hex(text("K")));
        operator_key = hex(text(std::string(is_tuak ? "TOP" : "OP") + ((flags & LUNA_5G_OPC) != 0 ? "c" : "")));
        const CK_OBJECT_HANDLE object =
            session.create(secret_template(CKK_GENERIC_SECRET, operator_key).flag(CKA_SIGN, false));
        if ((flags & LUNA_5G_ENCRYPTED_OP) != 0) operator_key = wrapped(operator_key);
        if ((flags & LUNA_5G_OP_OBJECT) != 0) operator_key.clear();
        milenage = {
            flags, wrapped_key.size(), wrapped_key.data(), operator_key.size(), operator_key.data(), object, 0, {}, {}};
        tuak = {flags,
                wrapped_key.size(),
                wrapped_key.data(),
                operator_key.size(),
                operator_key.data(),
                set.value("iterations", 0UL),
                object,
                text("f2").size() / 2,
                text("f1").size() / 2,
                text("f3").size() / 2,
                text("f4").size() / 2,
                {},
                {}};
        std::copy_n(hex(text("SQN")).begin(), 6, is_tuak ? tuak.sqn : milenage.sqn);
        std::copy_n(hex(text("AMF")).begin(), 2, is_tuak ? tuak.amf : milenage.amf);
        return is_tuak ? with(CKM_TUAK + step, tuak) : with(CKM_MILENAGE + step, milenage);
    }

    void check_all(const Json& file) {
        for (const char* algorithm : {"milenage", "tuak"}) {
            REQUIRE(!file.at(algorithm).empty());
            for (const Json& next : file.at(algorithm)) {
                set = next;
                for (CK_ULONG flags = 0; flags < 6; flags++) {
                    INFO(algorithm << " " << text("K") << " with flags " << flags);
                    const std::string auts = text("RAND") + masked("f5*") + text("f1*");
                    CHECK(sign(prepare(flags), storage_key, hex(text("RAND"))) == vector());
                    CHECK(sign(prepare(flags, 2), storage_key, hex(text("RAND"))) == auts);
                    Bytes given = hex(auts);
                    CHECK(sign(prepare(flags, 1), storage_key, given) == text("SQN"));
                    given.at(16 + flags) ^= 1;
                    CHECK(sign(prepare(flags, 1), storage_key, given) == "CKR_SIGNATURE_INVALID");
                }
            }
        }
    }
};

} // namespace

TEST_CASE_METHOD(Authentication, "Milenage and TUAK give 3GPP's examples, however OP arrives", "[module]") {
    check_all(Json::parse(examples));
}

TEST_CASE_METHOD(Authentication, "All of 3GPP's Milenage and TUAK test sets come out right", "[published-aka]") {
    std::ifstream file(std::filesystem::path(environment("CLHSM_TEST_VECTORS")) / "3gpp-aka.json");
    if (!file) SKIP_TEST("CLHSM_TEST_VECTORS does not name a folder with 3gpp-aka.json");
    check_all(Json::parse(file));
}

TEST_CASE_METHOD(Authentication, "With no data the module draws RAND, and a SIM's AUTS has an AMF of zero",
                 "[module]") {
    const CK_MECHANISM mechanism = prepare(0);
    const std::string drawn = sign(mechanism, storage_key, {});
    CHECK(sign(mechanism, storage_key, hex(drawn.substr(0, 32))) == drawn);
    CHECK(sign(mechanism, storage_key, {}) != drawn);

    const CK_MECHANISM as_sim = prepare(0, 2);
    milenage.amf[0] = milenage.amf[1] = 0;
    const Bytes auts = hex(sign(as_sim, storage_key, Bytes(16, 1)));
    CHECK(sign(prepare(0, 1), storage_key, auts) == text("SQN"));
}

TEST_CASE_METHOD(Authentication, "Tags and an operator's own constants are taken, and bad keys are named", "[module]") {
    const Bytes rand = hex(text("RAND"));
    CHECK(sign(prepare(LUNA_5G_USE_TLV), storage_key, rand) == "0110" + text("RAND") + "0208" + text("f2") + "0310" +
                                                                   text("f3") + "0410" + text("f4") + "0506" +
                                                                   masked("f5") + "0608" + text("f1"));

    // With the third and fourth of the standard's constants exchanged, so are CK and IK.
    const CK_MECHANISM mechanism = prepare(LUNA_5G_USER_DEFINED_RC);
    CHECK(sign(mechanism, storage_key, rand) == "CKR_KEY_HANDLE_INVALID");
    Bytes constants;
    for (const std::uint8_t last : Bytes{0, 1, 4, 2, 8}) append(constants, join({Bytes(15), Bytes{last}}));
    milenage.hRCKey = session.create(
        secret_template(CKK_GENERIC_SECRET, join({constants, Bytes{64, 0, 64, 32, 96}})).flag(CKA_EXTRACTABLE, true));
    CHECK(sign(mechanism, storage_key, rand).substr(48, 64) == text("f4") + text("f3"));
    milenage.hRCKey = milenage.hSecondaryKey;
    CHECK(sign(mechanism, storage_key, rand) == "CKR_KEY_SIZE_RANGE");

    CHECK(sign(prepare(0x20), storage_key, rand) == "CKR_MECHANISM_PARAM_INVALID");
    CHECK(sign(prepare(0), storage_key, Bytes(15)) == "CKR_DATA_LEN_RANGE");
    const CK_OBJECT_HANDLE other = session.generate(CKM_AES_KEY_GEN, aes_template());
    for (const CK_ULONG flags : {0UL, LUNA_5G_ENCRYPTED_OP})
        CHECK(sign(prepare(flags), other, rand) == "CKR_WRAPPED_KEY_INVALID");
    prepare(LUNA_5G_OP_OBJECT);
    milenage.hSecondaryKey = other;
    CHECK(sign(mechanism, storage_key, rand) == "CKR_KEY_TYPE_INCONSISTENT");
}

TEST_CASE_METHOD(Authentication, "A batch takes each subscriber's keys and SQN from columns, and one fails alone",
                 "[module]") {
    CK_MECHANISM mechanism = prepare(LUNA_5G_OPC | LUNA_5G_ENCRYPTED_OP);
    client::PackedColumn keys;
    client::PackedColumn operator_keys;
    client::PackedColumn sequences;
    client::PackedColumn rands;
    for (int item = 0; item < 3; item++) {
        keys.add(wrapped_key);
        operator_keys.add(item == 1 ? Bytes() : operator_key);
        sequences.add(hex(text("SQN") + (item == 0 ? text("AMF") : "")));
        rands.add(hex(text("RAND")));
    }
    milenage.ulEncKiLen = milenage.ulEncOPcLen = 0;
    milenage.sqn[0] ^= 1;
    Bytes vectors(210);
    std::array<std::uint32_t, 3> lengths{};
    std::array<std::uint32_t, 3> statuses{};
    const std::array columns{
        keys.as(CLHSM_COLUMN_WRAPPED_KEY), operator_keys.as(CLHSM_COLUMN_OPERATOR_KEY),
        sequences.as(CLHSM_COLUMN_SEQUENCE), rands.as(CLHSM_COLUMN_DATA),
        CLHSM_COLUMN{CLHSM_COLUMN_RESULT, vectors.data(), vectors.size(), 70, nullptr, lengths.data()}};
    const CLHSM_BATCH batch{sizeof batch,   CKF_SIGN,        &mechanism, storage_key, 3, columns.data(),
                            columns.size(), statuses.data(), 0};
    REQUIRE(module.batch().Run(handle, &batch) == CKR_OK);
    CHECK(statuses == std::array<std::uint32_t, 3>{CKR_OK, CKR_WRAPPED_KEY_INVALID, CKR_OK});
    CHECK(to_hex(vectors) == vector() + std::string(140, '0') + vector());
    mechanism = plain(CKM_AES_CMAC);
    CHECK(module.batch().Run(handle, &batch) == CKR_MECHANISM_INVALID);
}

} // namespace clhsm::test
