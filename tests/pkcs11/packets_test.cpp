#include "tests/support/packets.h"

#include "tests/support/shell.h"

#include <poll.h>

namespace clhsm::test {
namespace {

struct UserPlane : LoggedIn {
    Bytes value = hex("d3c5d592327fb11c4035c6680af8c6d1");
    Bytes data = hex("981ba6824c1bfb1ab485472029b71d808ce33e2cc3c0b5fc1f3de8a6dc66b1f7");
    CLHSM_PACKET packet{0, 0, 0x398a59b4, 253, 21, 1, 0, 0, {}, {}};
    // TS 33.401 annex C.1, set 1.
    std::string ciphered = "e9fed8a63d155304d71df20bf3e82214b20ed7dad2f233dc3c22d7bdeeed8e78";

    CK_OBJECT_HANDLE generic(ByteView bytes, Template more = {}) const {
        return session.create(
            more.number(CKA_CLASS, CKO_SECRET_KEY).number(CKA_KEY_TYPE, CKK_GENERIC_SECRET).bytes(CKA_VALUE, bytes));
    }

    CLHSM_PACKET under(CK_OBJECT_HANDLE key) const {
        CLHSM_PACKET named = packet;
        named.hCipherKey = named.hIntegrityKey = key;
        return named;
    }

    // Encrypts `data` in place, once for each packet. Gives each result in hex, or the name of its code.
    std::vector<std::string> in_batch(std::vector<CLHSM_PACKET> packets, CK_OBJECT_HANDLE key = CK_INVALID_HANDLE,
                                      bool waits = true) const {
        Bytes all;
        for (std::size_t i = 0; i < packets.size(); i++) append(all, data);
        std::vector<std::uint32_t> lengths(packets.size());
        std::vector<std::uint32_t> statuses(packets.size());
        const std::array columns{
            CLHSM_COLUMN{CLHSM_COLUMN_DATA, all.data(), all.size(), data.size(), nullptr, nullptr},
            CLHSM_COLUMN{CLHSM_COLUMN_RESULT, all.data(), all.size(), data.size(), nullptr, lengths.data()},
            CLHSM_COLUMN{CLHSM_COLUMN_PACKET, packets.data(), packets.size() * sizeof packet, sizeof packet, nullptr,
                         nullptr}};
        CK_MECHANISM mechanism = plain(CKM_CLHSM_NEA2);
        const CLHSM_BATCH batch{sizeof batch,   CKF_ENCRYPT,    &mechanism,      key, packets.size(),
                                columns.data(), columns.size(), statuses.data(), 0};
        REQUIRE((waits ? module.batch().Run(handle, &batch) : module.batch().Submit(handle, &batch, nullptr)) ==
                CKR_OK);
        pollfd ready{-1, POLLIN, 0};
        if (!waits) {
            REQUIRE((module.batch().GetDescriptor(handle, &ready.fd) == CKR_OK && poll(&ready, 1, 60000) == 1));
            CLHSM_COMPLETION completion{};
            CK_ULONG count = 0;
            REQUIRE((module.batch().Complete(handle, &completion, 1, &count) == CKR_OK && count == 1));
        }
        std::vector<std::string> results;
        for (std::size_t i = 0; i < packets.size(); i++)
            results.push_back(statuses[i] == CKR_OK ? to_hex(ByteView(all).subspan(i * data.size(), lengths[i]))
                                                    : client::name_of_code(statuses[i]));
        return results;
    }
};

} // namespace

TEST_CASE_METHOD(UserPlane, "Each packet mechanism works in single calls", "[module]") {
    packet.bits = 192;
    for (const Algorithm algorithm : algorithms_from(Algorithm::nea0, Algorithm::nia6)) {
        INFO(facts_of(algorithm).name);
        const CK_MECHANISM mechanism = with(mechanism_for(algorithm), packet);
        const Bytes bytes(plain::key_size(mechanism.mechanism), 0x5a);
        const CK_OBJECT_HANDLE key = generic(bytes);
        const Bytes expected = plain::apply(mechanism.mechanism, bytes, packet, data);
        if (is_mac(algorithm)) {
            CHECK(sign(mechanism, key, data) == to_hex(expected));
            CHECK(verify(mechanism, key, data, expected) == CKR_OK);
            CHECK(verify(mechanism, key, data, hex("01020304")) ==
                  (is_null(algorithm) ? CKR_OK : CKR_SIGNATURE_INVALID));
        } else {
            CHECK(encrypt(mechanism, key, data) == to_hex(expected));
            CHECK(decrypt(mechanism, key, expected) == to_hex(ByteView(data).first(24)));
        }
    }
    CHECK(sign(with(CKM_CLHSM_NIA0, packet), generic(value), data) == "00000000");
    CHECK(encrypt(plain(CKM_CLHSM_SIMON_ECB), generic(hex("0001020308090a0b1011121318191a1b")),
                  hex("756e64206c696b65")) == "7aa0dfb920fcc844");
}

TEST_CASE_METHOD(UserPlane, "A single call says what is wrong with its packet or key", "[module]") {
    const CK_OBJECT_HANDLE key = generic(value);
    const CK_OBJECT_HANDLE aes = session.create(secret_template(CKK_AES, value));
    CHECK(encrypt(with(CKM_CLHSM_NEA2, packet), aes, data) == ciphered);
    CHECK(encrypt(with(CKM_CLHSM_NEA1, packet), aes, data) == "CKR_KEY_TYPE_INCONSISTENT");
    CHECK(encrypt(with(CKM_CLHSM_NEA5, packet), key, data) == "CKR_KEY_SIZE_RANGE");
    CHECK(encrypt(with(CKM_CLHSM_NEA2, packet), key, Bytes(31)) == "CKR_DATA_LEN_RANGE");
    CHECK(encrypt(plain(CKM_CLHSM_NEA2), key, data) == "CKR_MECHANISM_PARAM_INVALID");
    packet.hCipherKey = aes;
    CHECK(encrypt(with(CKM_CLHSM_NEA2, packet), key, data) == "CKR_MECHANISM_PARAM_INVALID");
    packet.bearer = 32;
    CHECK(encrypt(with(CKM_CLHSM_NEA2, packet), aes, data) == "CKR_MECHANISM_PARAM_INVALID");
}

TEST_CASE_METHOD(UserPlane, "PDCP protects a packet under two keys, each for its own use", "[module]") {
    const Bytes second(16, 9);
    packet.bits = 0;
    packet.headerBytes = 3;
    packet.hIntegrityKey = generic(second);
    CLHSM_PDCP_PARAMS both{CKM_CLHSM_NEA1, CKM_CLHSM_NIA2, packet};
    const CK_MECHANISM mechanism = with(CKM_CLHSM_PDCP, both);
    const CK_OBJECT_HANDLE key = generic(value);
    Bytes expected = plain::protect(both.cipher, value, both.integrity, second, packet, data);
    CHECK(encrypt(mechanism, key, data) == to_hex(expected));
    CHECK(decrypt(mechanism, key, expected) == to_hex(data));
    expected[1] ^= 1;
    CHECK(decrypt(mechanism, key, expected) == "CKR_ENCRYPTED_DATA_INVALID");
    REQUIRE(set(packet.hIntegrityKey, Template().flag(CKA_SIGN, false)) == CKR_OK);
    CHECK(encrypt(mechanism, key, data) == "CKR_KEY_FUNCTION_NOT_PERMITTED");
    std::swap(both.cipher, both.integrity);
    CHECK(encrypt(mechanism, key, data) == "CKR_MECHANISM_PARAM_INVALID");
}

TEST_CASE_METHOD(UserPlane, "Each item of a batch names its key, and gets that key's own refusal", "[module]") {
    const CK_MECHANISM_TYPE only_allowed = CKM_CLHSM_NEA1;
    const CK_OBJECT_HANDLE key = generic(value);
    std::vector packets{under(key),
                        under(0),
                        under(key),
                        under(key),
                        under(generic(Bytes(32))),
                        under(99999),
                        under(session.create(secret_template(CKK_DES2, hex("01020407080b0d0e10131516191a1c1f")))),
                        under(generic(value, Template().flag(CKA_ENCRYPT, false))),
                        under(generic(value, Template().bytes(CKA_ALLOWED_MECHANISMS, bytes_of_value(only_allowed))))};
    packets[2].bearer = 32;
    packets[3].bits = 257;
    std::vector<std::string> expected{ciphered,
                                      ciphered,
                                      "CKR_MECHANISM_PARAM_INVALID",
                                      "CKR_DATA_LEN_RANGE",
                                      "CKR_KEY_SIZE_RANGE",
                                      "CKR_KEY_HANDLE_INVALID",
                                      "CKR_KEY_TYPE_INCONSISTENT",
                                      "CKR_KEY_FUNCTION_NOT_PERMITTED",
                                      "CKR_MECHANISM_INVALID"};
    CHECK(in_batch(packets, key) == expected);
    expected[1] = "CKR_KEY_HANDLE_INVALID";
    CHECK(in_batch(packets, CK_INVALID_HANDLE, false) == expected);
}

TEST_CASE_METHOD(UserPlane, "A key that packets have used stops working as soon as any other would", "[module]") {
    const auto result_under = [&](CK_OBJECT_HANDLE key) { return in_batch({under(key)}).front(); };
    const CK_OBJECT_HANDLE destroyed = generic(value);
    const CK_OBJECT_HANDLE edited = generic(value);
    const CK_OBJECT_HANDLE hidden = generic(value, Template().flag(CKA_PRIVATE, true));
    const CK_OBJECT_HANDLE stored = generic(value, Template().flag(CKA_TOKEN, true).flag(CKA_PRIVATE, false));
    const CK_OBJECT_HANDLE shared =
        generic(value, Template().flag(CKA_TOKEN, true).bytes(CKA_LABEL, bytes_of("shared")));
    for (const CK_OBJECT_HANDLE key : {destroyed, edited, hidden, stored, shared})
        REQUIRE(result_under(key) == ciphered);

    REQUIRE(module->C_DestroyObject(handle, destroyed) == CKR_OK);
    CHECK(result_under(destroyed) == "CKR_KEY_HANDLE_INVALID");
    REQUIRE(set(edited, Template().flag(CKA_ENCRYPT, false)) == CKR_OK);
    CHECK(result_under(edited) == "CKR_KEY_FUNCTION_NOT_PERMITTED");
    Shell().output_of("CLHSM_HOME='" + home.string() + "' clhsm key delete --label shared --yes");
    CHECK(result_under(shared) == "CKR_KEY_HANDLE_INVALID");
    REQUIRE(module->C_Logout(handle) == CKR_OK);
    CHECK(result_under(hidden) == "CKR_KEY_HANDLE_INVALID");
    CHECK(result_under(stored) == "CKR_USER_NOT_LOGGED_IN");
}

TEST_CASE_METHOD(UserPlane, "A packet cannot name another partition's key", "[module]") {
    const CK_OBJECT_HANDLE key = generic(value);
    REQUIRE(in_batch({under(key)}).front() == ciphered);
    prepare(home, 1);
    REQUIRE(module.tokens().size() == 3);
    const client::TokenSession other(module, 1);
    other.login(CKU_USER, bytes_of(user_pin));
    handle = other.handle();
    CHECK(in_batch({under(key)}).front() == "CKR_KEY_HANDLE_INVALID");
}

} // namespace clhsm::test
