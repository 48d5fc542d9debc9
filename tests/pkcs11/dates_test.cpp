#include "emulator/objects/dates.h"

#include "clhsm/pdcp.h"
#include "emulator/objects/key_rings.h"
#include "support/utc.h"
#include "tests/support/token.h"

namespace clhsm::test {
namespace {

Bytes date_on(emulator::Day day) {
    std::string text = utc_date(std::chrono::sys_seconds(day).time_since_epoch().count());
    std::erase(text, '-');
    return to_bytes(bytes_of(text));
}

} // namespace

TEST_CASE_METHOD(LoggedIn, "A key works from its first day to its last, for every use", "[module]") {
    const std::string refused = "CKR_KEY_FUNCTION_NOT_PERMITTED";
    const CK_OBJECT_HANDLE other = session.generate(CKM_AES_KEY_GEN, aes_template().flag(CKA_EXTRACTABLE, true));
    const Bytes block(16);
    for (const auto& [first, last] : {std::pair(0, 0), {1, 9}, {-9, -1}}) {
        const emulator::Day today = emulator::today();
        Template key = secret_template(CKK_AES, block).flag(CKA_WRAP, true).flag(CKA_DERIVE, true);
        key.bytes(CKA_START_DATE, date_on(today + std::chrono::days(first)));
        const CK_OBJECT_HANDLE dated =
            session.create(key.bytes(CKA_END_DATE, date_on(today + std::chrono::days(last))));
        CLHSM_PACKET packet{};
        const std::array results{encrypt(plain(CKM_AES_ECB), dated, block), decrypt(plain(CKM_AES_ECB), dated, block),
                                 sign(plain(CKM_AES_CMAC), dated, block), wrap(plain(CKM_AES_KWP), dated, other),
                                 encrypt(with(CKM_CLHSM_NEA2, packet), dated, block)};
        if (today != emulator::today()) SKIP_TEST("midnight came during the test of dates");
        for (const std::string& result : results) CHECK((first == 0 ? !result.starts_with("CKR") : result == refused));

        REQUIRE(set(dated, Template().bytes(CKA_START_DATE, {}).bytes(CKA_END_DATE, bytes_of("00000000"))) == CKR_OK);
        CHECK(encrypt(plain(CKM_AES_ECB), dated, block) == "66e94bd4ef8a2c3b884cfa59ca342b2e");
    }
    for (const char* date : {"20241301", "2024-1-1", "18991231", "20240100"})
        CHECK(set(other, Template().bytes(CKA_END_DATE, bytes_of(date))) == CKR_ATTRIBUTE_VALUE_INVALID);
}

TEST_CASE("A key that packets have used is checked again once its last day is over", "[store]") {
    emulator::KeyRings rings;
    const emulator::Day last = emulator::parse_date(bytes_of("20240229")).value_or(emulator::Day());
    int checks = 0;
    const auto ring =
        rings.ring(host::Algorithm::nea2, emulator::Use::encrypt, [&](std::uint64_t /*id*/, Secret& value) {
            rings.note_last_day(last);
            value.resize(16);
            checks++;
            return host::Status::ok;
        });
    for (const auto& [days_later, expected] : {std::pair(0, 1), {0, 1}, {1, 2}}) {
        rings.forget_if_ended(last + std::chrono::days(days_later));
        const host::KeyRing::Hold hold(*ring);
        const host::PacketKey* key = nullptr;
        ring->find(1, key);
        CHECK(checks == expected);
    }
}

} // namespace clhsm::test
