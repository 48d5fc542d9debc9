// Damage, restoring, weak PINs and core dumps, as an operator meets them.
#include "emulator/hsm.h"
#include "emulator/store/ticket.h"
#include "tests/support/shell.h"

#include <sqlite3.h>
#include <sys/resource.h>

namespace clhsm::test {
namespace {

struct Recovery : Shell {
    Setting passphrase{"CLHSM_BACKUP_PASSPHRASE", "twelve chars"};

    Recovery() { LoggedIn::prepare(home); }

    // As another program would.
    void sql(const std::string& statements) const {
        sqlite3* database = nullptr;
        REQUIRE(sqlite3_open(store.c_str(), &database) == SQLITE_OK);
        CHECK(sqlite3_exec(database, statements.c_str(), nullptr, nullptr, nullptr) == SQLITE_OK);
        sqlite3_close(database);
    }

    emulator::PartitionRecord record() const {
        emulator::Store file(home);
        return emulator::Store::Transaction(file, emulator::Store::Access::read).partition(0).value();
    }
};

} // namespace

TEST_CASE_METHOD(Recovery, "A destroyed key stops in a running process, however the store is changed", "[store]") {
    const std::string change =
        GENERATE(as<std::string>(), "clhsm key delete --hn-id 1 --yes", "wal", "mv other/store.db home/",
                 "cp other/store.db home/", "mv home old && mv other home");
    INFO(change);
    // Both have had one write, so SQLite's change counter is the same.
    output_of("cp -r home other && CLHSM_HOME=other clhsm key generate --hn-id 2 --profile A");
    output_of("clhsm key generate --hn-id 1 --profile A");
    emulator::Hsm hsm(home, {});
    emulator::Partition& partition = hsm.session(hsm.open_session(0, true))->partition();
    partition.login(CKU_USER, bytes_of(user_pin));
    const CK_OBJECT_HANDLE key = partition.objects().search({}).back();
    if (change == "wal") sql("PRAGMA journal_mode = WAL");
    REQUIRE(partition.objects().find(key) != nullptr);
    output_of(change == "wal" ? "clhsm key delete --hn-id 1 --yes" : change);
    CHECK(partition.objects().find(key) == nullptr);
}

TEST_CASE_METHOD(Recovery, "A damaged partition stops no other, and is deleted and restored", "[store]") {
    const std::string damage =
        GENERATE(as<std::string>(), "UPDATE partitions SET checksum = zeroblob(32) WHERE slot = 1",
                 "UPDATE objects SET checksum = zeroblob(32) WHERE slot = 1");
    INFO(damage);
    output_of("clhsm partition rename --to first");
    LoggedIn::prepare(home, 1);
    output_of(
        "for p in first test; do clhsm key generate --partition $p --hn-id 1 --profile A; done; clhsm backup good");
    const std::string key = output_of("clhsm key public --partition test --hn-id 1");
    sql(damage);

    output_of("clhsm key list --partition first && clhsm key generate --partition first --hn-id 2 --profile B");
    CHECK_HAS(run("clhsm key list --all --partition test").err, "run `clhsm partition delete` on this one");
    CHECK(run("clhsm key list --partition test").status == 2);
    const Outcome partial = run("clhsm backup partial");
    CHECK((partial.status == 1 && partial.out.starts_with("Backed up partition 'first'")));
    CHECK_HAS(partial.out, "left out slot 1");
    CHECK_HAS(output_of("CLHSM_HOME=other clhsm restore partial"), "Objects: 4");

    output_of("clhsm partition delete --partition test --yes && clhsm restore good --partition test --yes");
    CHECK(output_of("clhsm key public --partition test --hn-id 1") == key);
}

TEST_CASE_METHOD(Recovery, "A restore names what it adds, and revives nothing unless it is told to", "[store]") {
    output_of("for l in kept stolen other; do clhsm key generate --label $l --type aes-256; done; clhsm backup saved");
    output_of("clhsm key delete --label stolen --yes && clhsm key delete --label other --yes");
    CHECK_HAS(output_of("clhsm restore --list saved"), "label='stolen'");
    CHECK_HAS(output_of("CLHSM_PIN= clhsm restore --list saved"), "had then: 3");
    const Outcome refused = run("clhsm restore saved");
    CHECK(refused.status == 1);
    CHECK_HAS(refused.out, "label='stolen': it was destroyed here; give --yes");
    CHECK_HAS(output_of("clhsm restore saved --label other --yes"), "Added secret-key aes-256");
    CHECK(output_of("clhsm key list --all | grep -oE 'kept|stolen|other'") == "kept\nother\n");
    CHECK_HAS(run("clhsm restore saved --label none").out, "no such object");

    output_of("clhsm partition delete --yes");
    const Outcome deleted = run("clhsm restore saved");
    CHECK_HAS(deleted.out, "was deleted or erased here");
    CHECK_HAS(deleted.out, "destroyed since: secret-key aes-256");
    CHECK(output_of("clhsm partition list --json") == "[]\n");
}

TEST_CASE_METHOD(Recovery, "A key that is restored into another partition keeps its duty, and loses its trust",
                 "[store]") {
    output_of("clhsm key generate --label kek --type aes-256 --use wrap,decrypt && clhsm key trust --label kek");
    CHECK_HAS(
        output_of("clhsm backup saved && export CLHSM_HOME=other && clhsm init --label test && clhsm restore saved && "
                  "clhsm key list --all"),
        " sensitive,wrapping ");
}

TEST_CASE_METHOD(Recovery, "No Ki is moved under a key that was generated in another partition", "[store]") {
    output_of(
        "clhsm key generate --label own --type aes-256 --use sign,encrypt && export CLHSM_HOME=other && "
        "clhsm init --label test && clhsm key generate --label foreign --type aes-256 --use sign,encrypt && "
        "clhsm backup saved && CLHSM_HOME=home clhsm restore saved");
    const client::Module loaded(client::bundled_module());
    const client::TokenSession session(loaded, 0);
    session.login(CKU_USER, bytes_of(user_pin));
    const CK_OBJECT_HANDLE source = session.generate(CKM_AES_KEY_GEN, aes_template().flag(CKA_DECRYPT, false));
    CLHSM_REWRAP_PARAMS from{source, CKM_AES_KEY_WRAP_KWP, {}};
    CK_MECHANISM rewrap = with(CKM_CLHSM_REWRAP, from);
    const auto start = [&](const char* label) {
        const CK_OBJECT_HANDLE key = session.find(Template().bytes(CKA_LABEL, bytes_of(label))).at(0);
        return loaded->C_EncryptInit(session.handle(), &rewrap, key);
    };
    CHECK(start("foreign") == CKR_KEY_NOT_WRAPPABLE);
    CHECK(start("own") == CKR_OK);
}

TEST_CASE_METHOD(Recovery, "A backup has the server's files, and each client keeps its own partition", "[store]") {
    output_of("clhsm client issue udm && clhsm client issue gone && clhsm client revoke gone");
    CHECK_HAS(run("CLHSM_BACKUP_PASSPHRASE='eleven char' clhsm backup saved").err, "at least 12 characters");
    output_of("clhsm backup saved && clhsm backup --partition test alone");
    CHECK(run("clhsm restore --list alone | grep authority").status == 1);
    output_of(
        "CLHSM_HOME=new clhsm restore saved && for f in authority.pem member.pem clients.json; do cmp home/$f new/$f "
        "|| exit; done");

    // Here slot 0 is taken.
    output_of("export CLHSM_HOME=shared; clhsm init --label first && clhsm restore saved");
    CHECK(output_of("CLHSM_HOME=shared clhsm client list") == output_of("clhsm client list"));
    output_of(
        "clhsm client revoke udm && cp home/clients.json revoked && clhsm restore saved && cmp revoked "
        "home/clients.json");
}

TEST_CASE_METHOD(Recovery, "The manual's commands move a key to another token", "[store]") {
    output_of("cp -r home old && cp -r home new");
    output_of("CLHSM_HOME=old clhsm key generate --label mine --type aes-256 --extractable");
    const std::string manual = read_file(CLHSM_SOURCE_DIR "/docs/reference/secrecy.md");
    const std::size_t start = manual.find("```sh\n") + sizeof "```sh";
    CHECK_HAS(output_of("set -e\n" + manual.substr(start, manual.find("```", start) - start)), "Unwrapped secret-key");
}

TEST_CASE_METHOD(Recovery, "A write that fails or is killed names a full disk, and leaves no file behind", "[store]") {
    CHECK_HAS(run("trap '' XFSZ; ulimit -f 8; clhsm key generate --label a --type aes-128").err, "the disk is full");
    CHECK(run("mkdir out; ulimit -c 0; ulimit -f 1; clhsm backup out/saved").status != 0);
    const int probe = open(directory.path().c_str(), O_TMPFILE | O_WRONLY, 0600);
    if (probe < 0) SKIP_TEST("this file system has no files without a name");
    close(probe);
    CHECK(output_of("ls -A out").empty());
}

TEST_CASE_METHOD(Recovery, "Input past a limit is refused at once", "[store]") {
    CHECK_HAS(run("timeout 60 clhsm restore /dev/zero").err, "this is no clhsm backup");
    CHECK_HAS(run("clhsm key generate --type aes-128 --label " + std::string(65537, 'l')).err, "at most 65,536 bytes");
    for (const char* weak : {"1234567", "пароль"})
        CHECK_HAS(run("CLHSM_NEW_PIN=" + std::string(weak) + " clhsm pin change").err, "at least 8 characters");

    sql("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 999999) "
        "INSERT INTO objects SELECT 0, i, 1, x'', x'', x'' FROM n");
    emulator::Store file(home);
    const emulator::Login anyone{0, record().serial};
    emulator::Change change(file, anyone);
    change.record().last_object_id = 2000000;
    emulator::Attributes data;
    data.set_number(CKA_CLASS, CKO_DATA);
    change.add(data);
    CHECK_HAS(thrown_by([&] { change.add(data); }), "at most 1,000,000 token objects");
}

TEST_CASE_METHOD(Recovery, "A PIN from format 1 keeps working, and its tickets too, at today's cost", "[store]") {
    emulator::Store file(home);
    const emulator::Login login = emulator::authenticate(file, 0, CKU_USER, bytes_of(user_pin));
    {
        emulator::Change change(file, login);
        change.record().roles[CKU_USER] = {login.credential_for(CKU_USER, bytes_of("1234"), 15)};
        change.commit();
    }
    const Bytes ticket = make_ticket(record(), login);
    output_of("export CLHSM_PIN=1234; clhsm key list && clhsm key list && clhsm audit verify --role officer");
    CHECK(record().roles.at(CKU_USER).credential.cost == 17);
    CHECK(open_ticket(0, record(), CKU_USER, ticket).has_value());
    output_of("CLHSM_PIN=1234 CLHSM_NEW_PIN=12345678 clhsm pin change");
    CHECK(!open_ticket(0, record(), CKU_USER, ticket).has_value());
}

TEST_CASE_METHOD(Recovery, "Wrong PINs lock a role out where the store cannot be written", "[store]") {
    output_of("clhsm partition policy --attempts 2");
    emulator::Store file(home);
    const auto attempt = [&](std::string_view given) {
        rlimit before{};
        getrlimit(RLIMIT_FSIZE, &before);
        const rlimit no_writes{0, before.rlim_max};
        const auto handler = std::signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE, &no_writes);
        std::string answer = thrown_by([&] { emulator::authenticate(file, 0, CKU_USER, bytes_of(given)); });
        setrlimit(RLIMIT_FSIZE, &before);
        static_cast<void>(std::signal(SIGXFSZ, handler));
        return answer;
    };
    CHECK_HAS(attempt("wrong"), "tries left: 1");
    CHECK(attempt(user_pin).empty());
    CHECK_HAS(attempt("wrong"), "tries left: 1");
    CHECK_HAS(attempt("wrong"), "now locked out");
    CHECK_HAS(attempt(user_pin), "locked out");
    CHECK(record().roles.at(CKU_USER).failures == 0);
    output_of("clhsm pin unlock --role officer");
    CHECK(attempt(user_pin).empty());
}

TEST_CASE_METHOD(Recovery, "A core dump of the module's host has no key in it", "[core-dump]") {
    const std::string pattern(trim(read_file("/proc/sys/kernel/core_pattern")));
    rlimit limit{};
    getrlimit(RLIMIT_CORE, &limit);
    if (!pattern.starts_with("core") || limit.rlim_max != RLIM_INFINITY)
        SKIP_TEST("this system writes no core dump to a process's own folder");

    // The published keys are in the module anyway, for its self-test.
    std::vector<Bytes> keys;
    for (const char* options : {"--hn-id 1 --profile A", "--hn-id 2 --profile B", "--label a --type aes-256"}) {
        keys.push_back(to_bytes(emulator::digest_of({bytes_of(options)})));
        output_of("clhsm key import " + std::string(options) + " -", to_hex(keys.back()));
    }
    keys.push_back(to_bytes(emulator::subkey(hex(std::string(64, 'c')), "seal")));
    output_of(
        "for id in 1 2; do echo imsi-001010000000001 | clhsm suci encrypt --hn-id $id --mnc-digits 2; done >sucis");
    // It has answered, and waits for more.
    run("ulimit -c unlimited; mkfifo in; exec 3<>in; cat sucis >&3; clhsm suci decrypt <in >out & "
        "until [ \"$(wc -l <out)\" = 2 ]; do kill -0 $! || exit; sleep 0.05; done; "
        "grep VmLck /proc/$!/status >locked; kill -ABRT $!; wait; mv core* dump");
    const std::string dump = read_file(directory.path() / "dump");
    REQUIRE(dump.find("CLHSM_HOME=") != std::string::npos);
    for (Bytes key : keys) {
        INFO(to_hex(key));
        // In either order of bytes. The allocator overwrites the start of a block that is freed.
        for (int turn = 0; turn < 2; turn++, std::ranges::reverse(key)) {
            for (const std::size_t start : {1U, 19U})
                CHECK(dump.find(text_of(ByteView(key).subspan(start, 12))) == std::string::npos);
        }
    }
    getrlimit(RLIMIT_MEMLOCK, &limit);
    if (limit.rlim_cur >= 65536) CHECK(run("grep ' 0 kB' locked").status == 1);
}

} // namespace clhsm::test
