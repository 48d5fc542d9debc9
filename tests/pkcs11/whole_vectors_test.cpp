// The mechanisms of clhsm/aka.h.
#include "host/crypto/aka.h"
#include "tests/support/subscribers.h"

#include <numeric>

namespace clhsm::test {
namespace {

Bytes counting_from(std::uint8_t first, std::size_t size) {
    Bytes bytes(size);
    std::iota(bytes.begin(), bytes.end(), first);
    return bytes;
}

struct Stored : LoggedIn {
    CK_OBJECT_HANDLE storage_key = session.generate(CKM_AES_KEY_GEN, aes_template());
    Bytes key;
    Bytes op;
    CLHSM_AKA_PARAMS parameters{};

    std::string rewrap(CK_OBJECT_HANDLE target, CK_OBJECT_HANDLE source, CK_MECHANISM_TYPE type,
                       const std::string& data) const {
        CLHSM_REWRAP_PARAMS from{source, type, {}};
        return encrypt(with(CKM_CLHSM_REWRAP, from), target, hex(data));
    }

    void take(ByteView ki, ByteView operator_key, CK_ULONG flags) {
        key = hex(encrypt(plain(CKM_CLHSM_REWRAP), storage_key, ki));
        op = hex(encrypt(plain(CKM_CLHSM_REWRAP), storage_key, operator_key));
        parameters.subscriber = {flags | LUNA_5G_ENCRYPTED_OP, key.size(), key.data(), op.size(), op.data(), 0, 0,
                                 {0, 0, 0, 0, 0, 32},          {0x80, 0}};
    }
    void name(ByteView network) {
        parameters.pNetwork = input_pointer(network);
        parameters.ulNetworkLen = network.size();
    }
    std::string run(CK_MECHANISM_TYPE type, const std::string& data) {
        return sign(with(type, parameters), storage_key, hex(data));
    }
};

} // namespace

TEST_CASE_METHOD(Stored, "Single calls give whole vectors, and refuse lengths that their algorithm lacks", "[module]") {
    take(hex(card::ki), hex(card::opc), LUNA_5G_OPC);
    CHECK(run(CKM_CLHSM_5G_AKA, card::rand) == "CKR_MECHANISM_PARAM_INVALID");
    name(bytes_of(card::network));
    const std::string start = card::rand + card::autn;
    CHECK(run(CKM_CLHSM_5G_AKA, card::rand) == start + card::kausf + card::xres_star);
    CHECK(run(CKM_CLHSM_EAP_AKA_PRIME, card::rand) == start + card::ck_and_ik_prime + card::res);
    CHECK(run(CKM_CLHSM_UMTS_AKA, card::rand) == start + card::ck_and_ik + card::res);
    CHECK(run(CKM_CLHSM_AKA_RESYNC, card::rand + card::auts) == "000000001234");
    CHECK(run(CKM_CLHSM_EPS_AKA, card::rand) == "CKR_MECHANISM_PARAM_INVALID");
    const CLHSM_AKA_PARAMS good = parameters;
    for (CK_ULONG* field : {&parameters.algorithm, &parameters.ulResLen, &parameters.ulIterations}) {
        *field = 4;
        CHECK(run(CKM_CLHSM_5G_AKA, card::rand) == "CKR_MECHANISM_PARAM_INVALID");
        parameters = good;
    }
    for (const CK_ULONG flag : {LUNA_5G_USE_TLV, CLHSM_AKA_F5_STAR_STAR}) {
        parameters.subscriber.ulMilenageFlags = good.subscriber.ulMilenageFlags | flag;
        CHECK(run(CKM_CLHSM_5G_AKA, card::rand) == "CKR_MECHANISM_PARAM_INVALID");
    }
}

// TS 35.236 section 6.3. Its first two tests count their bytes up.
TEST_CASE("MILENAGE-256 gives the standard's values for every function", "[host]") {
    struct Case {
        std::size_t key_size, rand_size, sqn_size;
        std::array<const char*, 8> results; // f1*, f1, f2, f3, f4, f5, f5* and f5**
    };
    for (const Case& one : std::initializer_list<Case>{
             {32,
              32,
              12,
              {"284cceeeae93e2f49815437e5289c10aea600897b5306f76e2f8019a4bb0e8dd",
               "97145e60061091eeb0927c35f4ea11741eff7058818920a9bacb5c1854ee047e",
               "c30d93c2ab82a0adb1d0cfede68cfcf54a4a8f74888e4897a78ad6c9ce54f3ee",
               "b57dce1e2333fd82f9b564d173c575827850513e8a46921702c9cfaa3e036cbc",
               "11b6d9a3cad895301bbe423d39150b14c72733660ebc8e8d36a26bb1ddbb8eea", "f75b87a288009fff730a9e2d",
               "474d265294c2418599a22aa8", "eac42ebe65410de62e9f9e18"}},
             {32,
              32,
              12,
              {"db1435141d6077dc", "b852be8a6014111d", "7ca20b16", "3110d2fab9943ce658bc58dc23dfd786",
               "c8a8391daef0f3c0a6a9669f1f186e60", "d94529ba0ab8", "3fda96ed1c79", "8f0272bb13bb"}},
             {16,
              16,
              6,
              {"0123e0473fcd2d9aa28360f73be13482220912a642a858", "5113699b6c1ce18acbf7e6bd68f83efa4abf8bb36d7944",
               "4170328994ff89", "0f36bf6c50ed2c2087caae1cb2057d2c19aa456c4f9db6ad0fcb4bf7a5",
               "b0efaf060681822513c69eb60c6b43873b", "dfe01acd481fbbbd78", "07e0110292d9ab6171",
               "2b4974318d4a1544f1"}}}) {
        std::array<Bytes, 8> got;
        for (std::size_t i = 0; i < got.size(); i++) got.at(i).resize(hex(one.results.at(i)).size());
        const Bytes sqn_and_amf = join({counting_from(0xa0, one.sqn_size), counting_from(0xb0, 2)});
        for (const bool masks_by_mac : {false, true}) {
            const auto functions = host::make_milenage_256(counting_from(0, 128), masks_by_mac);
            functions->start(counting_from(0xe0, one.key_size), counting_from(0xc0, 32), false,
                             counting_from(0x80, one.rand_size));
            functions->mac(sqn_and_amf, true, got[0]);
            functions->mac(sqn_and_amf, false, got[1]);
            functions->session(got[2], got[3], got[4], got[5]);
            functions->resynchronisation_mask(got[0], got.at(masks_by_mac ? 7 : 6));
        }
        for (std::size_t i = 0; i < got.size(); i++) CHECK(to_hex(got.at(i)) == one.results.at(i));
    }
}

TEST_CASE_METHOD(Stored, "MILENAGE-256 gives case 2d of TS 35.236 as a vector, and resynchronises", "[module]") {
    take(counting_from(0xe0, 16), counting_from(0xc0, 32), LUNA_5G_USER_DEFINED_RC);
    parameters.subscriber.hRCKey =
        session.create(secret_template(CKK_GENERIC_SECRET, counting_from(0, 128)).flag(CKA_EXTRACTABLE, true));
    std::ranges::copy(counting_from(0xa0, 6), parameters.subscriber.sqn);
    std::ranges::copy(counting_from(0xb0, 2), parameters.subscriber.amf);
    parameters.algorithm = CLHSM_AKA_MILENAGE_256;
    parameters.ulCkLen = parameters.ulIkLen = 32;
    const auto masked = [](const char* mask) {
        Bytes sqn = counting_from(0xa0, 6);
        for (std::size_t i = 0; i < sqn.size(); i++) sqn[i] ^= hex(mask)[i];
        return to_hex(counting_from(0x80, 16)) + to_hex(sqn);
    };
    CHECK(run(CKM_CLHSM_UMTS_AKA, to_hex(counting_from(0x80, 16))) ==
          masked("e53a62f32bb0") + "b0b1caa3719f29c38a27" +
              "e5d736920ef4413dcb898d7f70fbab187b2918e6576f75797886a92e9abb23d4"
              "fe749ad5b70c7d466bf8ab12107b7ef4213028b4251e8e491e9c860a7629b210"
              "7f357422f0bcc502");
    const std::string mac = "406dda97cecde1cd";
    CHECK(run(CKM_CLHSM_AKA_RESYNC, masked("39714a02f003") + mac) == "a0a1a2a3a4a5");
    CHECK(run(CKM_CLHSM_AKA_RESYNC, masked("0c7587b1f601") + mac) == "CKR_SIGNATURE_INVALID");
    parameters.subscriber.ulMilenageFlags |= CLHSM_AKA_F5_STAR_STAR;
    CHECK(run(CKM_CLHSM_AKA_RESYNC, masked("0c7587b1f601") + mac) == "a0a1a2a3a4a5");
}

TEST_CASE_METHOD(Stored, "Rewrapping gives a subscriber's key to no key that a caller could know or decrypt with",
                 "[module]") {
    const std::string wrapped = encrypt(plain(CKM_CLHSM_REWRAP), storage_key, hex(card::ki));
    CHECK(wrapped == encrypt(plain(CKM_AES_KWP), storage_key, hex(card::ki)));
    CHECK(decrypt(plain(CKM_AES_KWP), storage_key, hex(wrapped)) == "CKR_KEY_FUNCTION_NOT_PERMITTED");

    const CK_OBJECT_HANDLE known = session.create(secret_template(CKK_AES, Bytes(32, 1)).flag(CKA_SENSITIVE, true));
    const CK_OBJECT_HANDLE movable =
        session.generate(CKM_AES_KEY_GEN, aes_template().flag(CKA_SENSITIVE, true).flag(CKA_EXTRACTABLE, true));
    for (const CK_OBJECT_HANDLE target : {known, movable})
        CHECK(rewrap(target, storage_key, CKM_AES_KWP, wrapped) == "CKR_KEY_NOT_WRAPPABLE");
    const CK_OBJECT_HANDLE fresh = session.generate(CKM_AES_KEY_GEN, aes_template());
    const std::string moved = rewrap(fresh, storage_key, CKM_AES_KWP, wrapped);
    CHECK(moved == encrypt(plain(CKM_AES_KWP), fresh, hex(card::ki)));
    CHECK(decrypt(plain(CKM_AES_KWP), fresh, hex(moved)) == "CKR_KEY_FUNCTION_NOT_PERMITTED");

    CHECK(rewrap(fresh, storage_key, CKM_AES_ECB, card::ki) == "CKR_MECHANISM_INVALID");
    CHECK(rewrap(fresh, storage_key, CKM_AES_CTR, card::ki) == "CKR_MECHANISM_PARAM_INVALID");
    CHECK(rewrap(fresh, known, CKM_DES3_ECB, card::ki) == "CKR_KEY_TYPE_INCONSISTENT");
    CHECK(rewrap(fresh, known, CKM_AES_KWP, wrapped) == "CKR_WRAPPED_KEY_INVALID");
    CHECK(rewrap(fresh, known, CKM_AES_ECB, wrapped) == "CKR_DATA_LEN_RANGE");
    const CK_OBJECT_HANDLE stored =
        session.generate(CKM_AES_KEY_GEN, aes_template().flag(CKA_TOKEN, true).bytes(CKA_LABEL, bytes_of("s")));
    const std::string under_stored = rewrap(stored, fresh, CKM_AES_KWP, moved);
    become(CKU_CRYPTO_USER, crypto_user_pin);
    const CK_OBJECT_HANDLE again = session.find(Template().bytes(CKA_LABEL, bytes_of("s"))).at(0);
    CHECK(rewrap(again, again, CKM_AES_KWP, under_stored) == "CKR_USER_NOT_AUTHORIZED");
}

} // namespace clhsm::test
