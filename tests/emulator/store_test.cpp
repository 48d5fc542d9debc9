#include "emulator/hsm.h"
#include "emulator/objects/keys.h"
#include "tests/support/token.h"

namespace clhsm::test {
namespace {

using namespace emulator;
namespace fs = std::filesystem;

Attributes stored_key(Scheme profile, bool is_private = true) {
    const Template source = private_template(profile)
                                .flag(CKA_TOKEN, true)
                                .flag(CKA_PRIVATE, is_private)
                                .bytes(CKA_LABEL, bytes_of("a label"));
    Attributes attributes;
    for (const CK_ATTRIBUTE& attribute : source.attributes())
        attributes.set(attribute.type, {static_cast<std::uint8_t*>(attribute.pValue), attribute.ulValueLen});
    return import_key(attributes);
}

// What one process has: its own view of the store, and a session with the user logged in.
struct Process {
    Hsm hsm;
    std::shared_ptr<Session> session = hsm.session(hsm.open_session(0, true));
    Partition& partition = session->partition();

    explicit Process(const fs::path& home) : hsm(home, {}) { partition.login(CKU_USER, bytes_of(user_pin)); }
};

// Objects 1 and 2 are private, and object 3 is public with a sealed value.
struct FilledStore : EmptyHome {
    FilledStore() {
        LoggedIn::prepare(client::Module(client::bundled_module()));
        const Process process(home);
        process.partition.add(process.session->caller(), {stored_key(Scheme::profile_a), stored_key(Scheme::profile_b),
                                                          stored_key(Scheme::profile_a, false)});
    }

    std::string failure_to_open() const {
        return thrown_by([&] { Process process(home); });
    }

    // Changes a record as a forger would, with its checksum made to fit.
    void forge(const std::function<void(std::vector<ObjectRecord>&)>& change) const {
        Store file(home);
        Store::Transaction transaction(file, Store::Access::write);
        std::vector<ObjectRecord> records = transaction.objects(0);
        change(records);
        for (ObjectRecord& record : records) {
            const Bytes covered = join({bytes_of("clhsm object"), transaction.partition(0).value().serial,
                                        bytes_of_value(record.id), record.clear, record.sealed});
            record.checksum = host::Hasher(host::Hash::sha256).update(covered).finish();
            transaction.put_object(record);
        }
        transaction.commit();
    }
};

} // namespace

TEST_CASE_METHOD(FilledStore, "No key or PIN is on disk in the clear, and only the owner can read the store",
                 "[module]") {
    const std::vector<fs::path> files(fs::directory_iterator(home), {});
    REQUIRE(files == std::vector{store});
    const std::string contents = read_file(store);
    CHECK_HAS(contents, "a label");
    for (const Bytes& secret : {test_key(Scheme::profile_a), test_key(Scheme::profile_b), to_bytes(bytes_of(user_pin)),
                                to_bytes(bytes_of(so_pin))})
        CHECK(contents.find(text_of(ByteView(secret).first(8))) == std::string::npos);
    CHECK(fs::status(store).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
    CHECK(fs::status(home).permissions() == fs::perms::owner_all);

    const Process process(home);
    const std::vector<CK_OBJECT_HANDLE> keys = process.partition.search({});
    REQUIRE(keys.size() == 3);
    CHECK(same_bytes(process.partition.find(keys.back())->ec_key()->private_value(), test_key(Scheme::profile_b)));
}

TEST_CASE_METHOD(FilledStore, "A store of a later format is refused by name, and left alone", "[module]") {
    Database(store).script("PRAGMA user_version = 2");
    const std::string before = read_file(store);
    CHECK_HAS(failure_to_open(), "format version 2");
    CHECK(read_file(store) == before);
}

TEST_CASE_METHOD(FilledStore, "An emptied, truncated or overwritten store is named as damaged, and left alone",
                 "[module]") {
    const std::string whole = read_file(store);
    for (const std::string& damaged :
         {std::string(), whole.substr(0, 50), whole.substr(0, whole.size() / 2), std::string(whole.size(), 'x')}) {
        write_file(store, damaged);
        CHECK_HAS(failure_to_open(), "is damaged");
        CHECK(read_file(store) == damaged);
    }
}

TEST_CASE_METHOD(FilledStore, "A sealed value cannot be moved, and its attributes cannot be edited", "[module]") {
    const std::string whole = read_file(store);
    forge([](std::vector<ObjectRecord>& /*records*/) {});
    CHECK(failure_to_open() == std::string());

    forge([](std::vector<ObjectRecord>& records) { std::swap(records[0].sealed, records[1].sealed); });
    CHECK_HAS(failure_to_open(), "object 1 has been changed");

    write_file(store, whole);
    forge([](std::vector<ObjectRecord>& records) {
        Attributes clear;
        REQUIRE(clear.decode(records[2].clear));
        clear.set_flag(CKA_EXTRACTABLE, true);
        records[2].clear = to_bytes(clear.encode());
    });
    CHECK_HAS(failure_to_open(), "object 3 has been changed");

    write_file(store, whole);
    forge([](std::vector<ObjectRecord>& records) {
        records[1] = {2, to_bytes(stored_key(Scheme::profile_b, false).encode()), {}, {}};
    });
    CHECK_HAS(failure_to_open(), "object 2 has been changed");
}

TEST_CASE_METHOD(FilledStore, "Processes see each other's changes, and keep their handles", "[module]") {
    const Process first(home);
    const Process second(home);
    const std::vector<CK_OBJECT_HANDLE> before = second.partition.search({});
    first.partition.destroy(first.session->caller(), first.partition.search({}).front());
    first.session->add(stored_key(Scheme::profile_b));
    second.session->add(stored_key(Scheme::profile_a));

    const std::vector<CK_OBJECT_HANDLE> after = second.partition.search({});
    REQUIRE(after.size() == 4);
    CHECK((after[0] == before[1] && after[1] == before[2]));
    CHECK(first.partition.search({}).size() == 4);
}

TEST_CASE_METHOD(FilledStore, "A process cannot store a key under a partition key that another has replaced",
                 "[module]") {
    const Process stale(home);
    Hsm(home, {}).partition(0).initialize(bytes_of(so_pin), bytes_of("new"));
    CHECK_HAS(thrown_by([&] { stale.session->add(stored_key(Scheme::profile_a)); }), "initialised the token again");
    CHECK(!stale.partition.role());
    CHECK(stale.partition.search({}).empty());
}

TEST_CASE_METHOD(EmptyHome, "Of two processes that initialise the same empty slot, the second erases nothing",
                 "[module]") {
    Hsm first(home, {});
    Hsm second(home, {});
    first.partition(0).initialize(bytes_of(so_pin), bytes_of("first"));
    CHECK_HAS(thrown_by([&] { second.partition(0).initialize(bytes_of(so_pin), bytes_of("second")); }),
              "another process");
    CHECK(text_of(second.partition(0).summary().record.value().label) == "first");
}

} // namespace clhsm::test
