// A store and a backup of each format version, as clhsm wrote them then. README.md beside them says what they hold.
#include "emulator/store/backup_file.h"
#include "tests/support/blobs.h"
#include "tests/support/shell.h"

namespace clhsm::test {
namespace {

struct Earlier : Shell {
    Setting folder{"FIXTURES", CLHSM_SOURCE_DIR "/tests/release"};
    Setting passphrase{"CLHSM_BACKUP_PASSPHRASE", "the fixture's passphrase"};

    void check_whole(std::uint64_t version) const {
        const auto expected = [](const std::string& name) {
            return read_file(CLHSM_SOURCE_DIR "/tests/release/" + name);
        };
        CHECK(output_of("clhsm partition list --json") == expected("partitions.json"));
        CHECK(output_of("clhsm key list --partition core --all --json") == expected("objects.json"));
        if (version >= 3) {
            CHECK_HAS(output_of("clhsm key list --partition core --json"), "\"good\": 2,");
            CHECK_HAS(output_of("clhsm audit verify --partition core --archive \"$FIXTURES/archive-1\""),
                      "from member 'second'");
        }
        CHECK(output_of("cd \"$FIXTURES/../../examples\"; cat sucis.txt quantum-safe-sucis.txt | "
                        "CLHSM_PIN=\"crypto user's pin\" clhsm suci decrypt --partition core --role user") ==
              expected("supis.txt"));
        CHECK_HAS(output_of("CLHSM_AUDITOR_PIN=\"auditor's pin\" clhsm audit verify --partition core --role auditor"),
                  "is whole");
        output_of("clhsm key generate --partition strict --hn-id 9 --profile A");
        CHECK_HAS(output_of("clhsm audit verify --partition strict --role so"), "is whole");
    }
};

} // namespace

TEST_CASE_METHOD(Earlier, "A store of each format version opens whole", "[programs]") {
    const std::uint64_t version = GENERATE(range<std::uint64_t>(1, emulator::store_format_version + 1));
    output_of("install -D -m 600 \"$FIXTURES/store-" + std::to_string(version) + ".db\" home/store.db");
    check_whole(version);
}

TEST_CASE_METHOD(Earlier, "A backup of each format version is restored whole", "[programs]") {
    const std::uint64_t version = GENERATE(range<std::uint64_t>(1, emulator::backup_format_version + 1));
    output_of("clhsm restore \"$FIXTURES/backup-" + std::to_string(version) + "\"");
    check_whole(version);
}

TEST_CASE_METHOD(Earlier, "A blob opens in its partition once that has been restored, and the log says so",
                 "[programs]") {
    output_of("clhsm restore \"$FIXTURES/backup-3\"");
    const client::Module loaded(client::bundled_module());
    const client::TokenSession session(loaded, 0);
    session.login(CKU_USER, bytes_of(user_pin));
    const std::string blob = read_file(CLHSM_SOURCE_DIR "/tests/release/blob-1");
    const std::vector keys = insert(session.handle(), bytes_of(blob), Passwords({"second"})).items;
    REQUIRE(keys.size() == 1);
    CHECK(to_hex(session.read(keys[0], CKA_VALUE)) == "000102030405060708090a0b0c0d0e0f");
    REQUIRE(extract(session.handle(), keys).code == CKR_OK);
    const std::string log = output_of("clhsm audit show --partition core");
    for (const char* event : {"object-inserted", "object-extracted"}) CHECK_HAS(log, event);
}

} // namespace clhsm::test
