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
    return import_object(attributes);
}

// What one process has: its own view of the store, and a session with the user logged in.
struct Process {
    Hsm hsm;
    std::shared_ptr<emulator::Session> session = hsm.session(hsm.open_session(0, true));
    Partition& partition = session->partition();

    explicit Process(const fs::path& home) : hsm(home, {}) { partition.login(CKU_USER, bytes_of(user_pin)); }
    CK_OBJECT_HANDLE add(const Attributes& object) const {
        return partition.objects().add(session->caller(), {object}, "object-created").front();
    }
};

struct Row {
    std::uint64_t id;
    Bytes clear;
    Bytes sealed;
};

// Objects 1 and 2 are private, and object 3 is public with a sealed value.
struct FilledStore : EmptyHome {
    FilledStore() {
        LoggedIn::prepare(home);
        const Process process(home);
        for (const Attributes& key :
             {stored_key(Scheme::profile_a), stored_key(Scheme::profile_b), stored_key(Scheme::profile_a, false)})
            process.add(key);
    }

    std::string failure_to_open() const {
        return thrown_by([&] { Process process(home); });
    }

    std::vector<Row> rows() const {
        Store file(home);
        std::vector<Row> all;
        Store::Transaction(file, Store::Access::read).each_object(0, [&](const ObjectRecord& record) {
            all.push_back({record.id, to_bytes(record.clear), to_bytes(record.sealed)});
        });
        return all;
    }

    // Changes the store as a forger would, with every checksum made to fit.
    void forge(const std::function<void(std::vector<Row>&, PartitionRecord&)>& change) const {
        std::vector<Row> all = rows();
        Store file(home);
        Store::Transaction transaction(file, Store::Access::write);
        PartitionRecord record = transaction.partition(0).value();
        change(all, record);
        transaction.remove_objects(0);
        record.object_sum = {};
        for (const Row& row : all) {
            const Digest checksum = digest_of({bytes_of("clhsm object"), record.serial, bytes_of_value(row.id),
                                               bytes_of_value(row.clear.size()), row.clear, row.sealed});
            transaction.put_object(0, {row.id, 1, row.clear, row.sealed, checksum});
            toggle(record.object_sum, checksum);
        }
        transaction.put_partition(0, record);
        transaction.commit();
    }

    // The same, on the store as it is now, which is then put back.
    std::string failure_after(const std::function<void(std::vector<Row>&, PartitionRecord&)>& change) const {
        const std::string whole = read_file(store);
        forge(change);
        std::string failure = failure_to_open();
        write_file(store, whole);
        return failure;
    }
};

} // namespace

TEST_CASE_METHOD(FilledStore, "Logins share the objects only if they hold the same key and may see the same",
                 "[store]") {
    Appliance appliance(home, {});
    const auto shown_to = [&](CK_USER_TYPE role, std::string_view pin) {
        return appliance.objects_shown_by(authenticate(appliance.store(), 0, role, bytes_of(pin)));
    };
    const std::shared_ptr<SharedObjects> shared = shown_to(CKU_USER, user_pin);
    CHECK(shown_to(CKU_CRYPTO_USER, crypto_user_pin) == shared);
    CHECK(shown_to(CKU_SO, so_pin) != shared);
    CHECK(shown_to(CKU_AUDIT, auditor_pin) != shared);
    CHECK(appliance.objects_shown_by({0, to_bytes(bytes_of("serial 0"))}) != shared);
    CHECK(appliance.objects_shown_by(Login::holding(0, bytes_of("serial 0"), CKU_USER, hex(std::string(64, 'd')))) !=
          shared);
}

TEST_CASE_METHOD(FilledStore, "No key or PIN is on disk in the clear, and only the owner can read the store",
                 "[store]") {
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
    const std::vector<CK_OBJECT_HANDLE> keys = process.partition.objects().search({});
    REQUIRE(keys.size() == 3);
    CHECK(
        same_bytes(process.partition.objects().find(keys[1])->ec_key()->private_value(), test_key(Scheme::profile_b)));
}

TEST_CASE_METHOD(FilledStore, "A store of a later format is refused by name, and left alone", "[store]") {
    Database(store).script("PRAGMA user_version = 99");
    const std::string before = read_file(store);
    CHECK_HAS(failure_to_open(), "format version 99");
    CHECK(read_file(store) == before);
}

TEST_CASE_METHOD(FilledStore, "An emptied, truncated or overwritten store is named as damaged, and left alone",
                 "[store]") {
    const std::string whole = read_file(store);
    for (const std::string& damaged :
         {std::string(), whole.substr(0, 50), whole.substr(0, whole.size() / 2), std::string(whole.size(), 'x')}) {
        write_file(store, damaged);
        CHECK_HAS(failure_to_open(), "is damaged");
        CHECK(read_file(store) == damaged);
    }
}

TEST_CASE_METHOD(FilledStore, "A sealed value cannot be moved, and its attributes cannot be edited", "[store]") {
    CHECK(failure_after([](auto& /*all*/, auto& /*record*/) {}) == std::string());
    CHECK_HAS(failure_after([](auto& all, auto& /*record*/) { std::swap(all[0].sealed, all[1].sealed); }),
              "object 1 has been changed");
    CHECK_HAS(failure_after([](auto& all, auto& /*record*/) {
                  Attributes clear = Attributes::decode(to_secret(all[2].clear)).value();
                  clear.set_flag(CKA_EXTRACTABLE, true);
                  all[2].clear = to_bytes(clear.encoded());
              }),
              "object 3 has been changed");
    CHECK_HAS(failure_after([](auto& all, auto& /*record*/) {
                  all[1] = {2, to_bytes(stored_key(Scheme::profile_b, false).encoded()), {}};
              }),
              "object 2 has been changed");
}

TEST_CASE_METHOD(FilledStore, "A forger cannot drop a key, put back its old self, or loosen the policy", "[store]") {
    const std::vector<Row> before = rows();
    {
        const Process process(home);
        Attributes changes;
        changes.set_flag(CKA_DECRYPT, false);
        process.partition.objects().edit(process.session->caller(), process.partition.objects().search({}).front(),
                                         changes);
    }
    CHECK_HAS(failure_after([](auto& all, auto& /*record*/) { all.pop_back(); }), "has been removed");
    CHECK_HAS(failure_after([&](auto& all, auto& /*record*/) { all = before; }), "put back as it once was");
    CHECK_HAS(failure_after([](auto& /*all*/, auto& record) { record.policy.login_attempts = 99; }),
              "the record of partition 'test' has been changed");
}

TEST_CASE_METHOD(FilledStore, "Rows that are edited or removed by hand are named", "[store]") {
    const std::string whole = read_file(store);
    for (const auto& [edit, complaint] :
         {std::pair("DELETE FROM objects WHERE id = 2", "has been removed"),
          std::pair("UPDATE objects SET id = 9 WHERE id = 3", "object 9 has been changed"),
          std::pair("UPDATE partitions SET record = record || x'00'", "slot 0 has been changed"),
          std::pair("UPDATE partitions SET slot = 1", "slot 0 has been changed"),
          std::pair("DELETE FROM partitions", "slot 0 has been changed or removed"),
          std::pair("DROP TABLE objects", "no such table")}) {
        Database(store).script(edit);
        CHECK_HAS(failure_to_open(), complaint);
        write_file(store, whole);
    }
}

TEST_CASE_METHOD(FilledStore, "No changed byte of the store changes a key unnoticed", "[store]") {
    const auto contents = [&] {
        const Process process(home);
        std::vector<Attributes> all;
        for (const CK_OBJECT_HANDLE handle : process.partition.objects().search({}))
            all.push_back(process.partition.objects().find(handle)->attributes());
        return all;
    };
    const std::vector<Attributes> right = contents();
    const std::string whole = read_file(store);
    std::size_t noticed = 0;
    for (std::size_t at = 0; at < whole.size(); at += 7) {
        if (whole[at] == 0) continue; // mostly free space
        std::string changed = whole;
        changed[at] = static_cast<char>(changed[at] ^ 1 << at % 8);
        write_file(store, changed);
        std::vector<Attributes> read = right;
        const std::string failure = thrown_by([&] { read = contents(); });
        CHECK((read == right));
        if (failure.empty()) continue;
        CHECK_HAS(failure, "the store '");
        noticed++;
    }
    CHECK(noticed > 200);
}

TEST_CASE_METHOD(FilledStore, "A key that another process destroys stops working at once, however much else it did",
                 "[store]") {
    const Process watcher(home);
    const Process other(home);
    const std::vector<CK_OBJECT_HANDLE> keys = watcher.partition.objects().search({});
    other.partition.objects().destroy(other.session->caller(), other.partition.objects().search({}).front());
    CHECK(watcher.partition.objects().find(keys[0]) == nullptr);

    other.partition.objects().destroy(other.session->caller(), other.partition.objects().search({}).front());
    for (int i = 0; i < 130; i++)
        other.partition.objects().destroy(other.session->caller(), other.add(stored_key(Scheme::profile_a)));
    CHECK(watcher.partition.objects().find(keys[1]) == nullptr);
    CHECK(watcher.partition.objects().search({}) == std::vector{keys[2]});
}

TEST_CASE_METHOD(FilledStore, "A store that is swapped under a process is read afresh, and no handle changes its key",
                 "[store]") {
    const std::string older = read_file(store);
    const Process process(home);
    const CK_OBJECT_HANDLE lost = process.add(stored_key(Scheme::profile_a));
    write_file(home / "other", older);
    fs::rename(home / "other", store);
    Process(home).add(stored_key(Scheme::profile_b));
    CHECK_HAS(thrown_by([&] { process.partition.objects().destroy(process.session->caller(), lost); }),
              "no longer in the store");
    CHECK(process.partition.objects().search({}).size() == 4);
    CHECK(process.partition.objects().find(lost) == nullptr);
    fs::remove(store);
    CHECK_HAS(thrown_by([&] { process.add(stored_key(Scheme::profile_a)); }), "it has been removed");
}

TEST_CASE_METHOD(FilledStore, "Processes see each other's changes, and keep their handles", "[store]") {
    const Process first(home);
    const Process second(home);
    const std::vector<CK_OBJECT_HANDLE> before = second.partition.objects().search({});
    first.partition.objects().destroy(first.session->caller(), first.partition.objects().search({}).front());
    first.add(stored_key(Scheme::profile_b));
    second.add(stored_key(Scheme::profile_a));

    const std::vector<CK_OBJECT_HANDLE> after = second.partition.objects().search({});
    REQUIRE(after.size() == 4);
    CHECK((after[0] == before[1] && after[1] == before[2]));
    CHECK(first.partition.objects().search({}).size() == 4);
}

TEST_CASE_METHOD(FilledStore, "A process cannot store a key under a partition key that another has replaced",
                 "[store]") {
    const Process stale(home);
    Hsm(home, {}).partition(0).initialize(bytes_of(so_pin), bytes_of("new"));
    CHECK_HAS(thrown_by([&] { stale.add(stored_key(Scheme::profile_a)); }), "initialised the token again");
    CHECK(!stale.partition.role());
    CHECK(stale.partition.objects().search({}).empty());
}

TEST_CASE_METHOD(EmptyHome, "Of two processes that initialise the same empty slot, the second erases nothing",
                 "[store]") {
    Hsm first(home, {});
    Hsm second(home, {});
    first.partition(0).initialize(bytes_of(so_pin), bytes_of("first"));
    CHECK_HAS(thrown_by([&] { second.partition(0).initialize(bytes_of(so_pin), bytes_of("second")); }),
              "another process");
    CHECK(text_of(second.partition(0).summary().record.value().label) == "first");
}

} // namespace clhsm::test
