// The verbs for partitions, PINs, the audit log and backups.
#include "emulator/audit/log.h"
#include "emulator/store/backup_file.h"
#include "tests/support/shell.h"

namespace clhsm::test {
namespace {

const std::string example_suci =
    std::string("suci-0-274-012-678-1-1-") + std::string(host::suci_a_examples.scheme_outputs[0]);

struct Administration : Shell {
    Setting words{"CLHSM_BACKUP_PASSPHRASE", "correct horse"};

    Administration() {
        LoggedIn::prepare(home);
        output_of("clhsm key import --hn-id 1 --profile A -", host::suci_a_examples.private_key);
    }

    std::string complaint(const std::string& command, int status = 2) const {
        const Outcome outcome = run(command);
        CHECK(outcome.status == status);
        return outcome.out + outcome.err;
    }

    // Rewrites the log as a forger would, with every hash made to fit.
    void forge_log(const std::function<void(std::vector<emulator::AuditEntry>&)>& change) const {
        std::vector<emulator::AuditEntry> entries;
        emulator::Store file(home);
        emulator::Store::Transaction(file, emulator::Store::Access::read)
            .each_entry({0}, 0, INT64_MAX, [&](const auto& entry) { entries.push_back(entry); });
        change(entries);
        emulator::Database(store).script("DELETE FROM audit");
        emulator::Store::Transaction transaction(file, emulator::Store::Access::write);
        emulator::PartitionRecord record = transaction.partition(0).value();
        record.own_chain().end = {};
        for (emulator::AuditEntry& entry : entries) append_entry(transaction, 0, record, entry);
        record.own_chain().signed_end = record.own_chain().end;
        transaction.put_partition(0, record);
        transaction.commit();
    }
};

} // namespace

TEST_CASE_METHOD(Administration, "PINs are changed, locked out, unlocked and removed, and the keys stay",
                 "[programs]") {
    output_of("clhsm partition policy --attempts 2");
    CHECK(output_of("CLHSM_NEW_PIN=second-pin clhsm pin change") == "Changed the crypto officer's PIN.\n");
    CHECK_HAS(complaint("clhsm key list"), "tries left: 1");
    CHECK_HAS(complaint("clhsm key list"), "is now locked out");
    CHECK_HAS(complaint("CLHSM_PIN=second-pin clhsm key list"), "clhsm pin unlock");
    CHECK_HAS(output_of("clhsm partition list --json"), R"("officer": "locked out")");
    output_of("clhsm pin unlock --role officer");

    put("new", "\xef\xbb\xbfreader-pin \r\n");
    output_of("CLHSM_PIN=second-pin clhsm pin set --role user --as officer --new-pin-file new");
    CHECK(output_of("CLHSM_PIN=reader-pin clhsm suci decrypt --role user", example_suci) == "imsi-274012001002086\n");
    CHECK_HAS(complaint("CLHSM_PIN=reader-pin clhsm key delete --role user --hn-id 1 --yes"),
              "only the crypto officer");
    CHECK_HAS(complaint("CLHSM_PIN=second-pin clhsm pin remove --role auditor --as officer"),
              "security officer must be logged in");
    CHECK_HAS(complaint("CLHSM_NEW_PIN=abc clhsm pin set --role user"), "at least 8 characters");
    output_of("clhsm pin remove --role user");
    CHECK_HAS(complaint("CLHSM_PIN=reader-pin clhsm key list --role user"), "crypto user's PIN has not been set");
}

TEST_CASE_METHOD(Administration, "Partitions are renamed and deleted, and the others keep their slots", "[programs]") {
    CHECK_HAS(output_of("clhsm partition create --label second"), "in slot 1");
    CHECK_HAS(complaint("clhsm partition rename --partition test --to second"), "exists already");
    output_of("clhsm partition rename --partition test --to first");
    CHECK(output_of("clhsm suci decrypt --partition first", example_suci) == "imsi-274012001002086\n");
    CHECK_HAS(output_of("clhsm partition policy --partition first --pace luna-5g"), "no measurement of a Luna");
    CHECK_HAS(output_of("clhsm partition policy --partition second"), "strict=off pace=off attempts=10");

    CHECK_HAS(complaint("clhsm partition delete --partition second"), "give --yes");
    CHECK_HAS(complaint("CLHSM_SO_PIN=wrong clhsm partition delete --partition second --yes"), "the PIN is wrong");
    output_of("clhsm partition delete --partition second --yes");
    CHECK_HAS(output_of("clhsm audit show --partition second"), "partition-deleted");
    CHECK_HAS(output_of("clhsm init --label third"), "in slot 2");
    CHECK(output_of("clhsm partition list | cut -c1-11") == "slot  label\n0     first\n2     third\n");
}

TEST_CASE_METHOD(Administration, "Key events are logged, private names stay sealed, and operations are only counted",
                 "[programs]") {
    output_of("clhsm key generate --type aes-128 --label \"$(printf 'secret\\nname')\"");
    const std::string log = output_of("CLHSM_AUDITOR_PIN=\"auditor's pin\" CLHSM_PIN= CLHSM_SO_PIN= clhsm audit show");
    CHECK_HAS(log, "officer  key-generated      secret-key aes-128 ouid=");
    CHECK_HAS(log, R"(label='secret\x0aname')");
    CHECK(read_file(store).find("x0aname") == std::string::npos);

    CHECK(run("clhsm suci decrypt", example_suci + "\n" + example_suci + "\n" + example_suci + "00\n").status == 1);
    CHECK_HAS(output_of("clhsm partition show --json"), R"("decryptions": 2,)");
    CHECK(output_of("clhsm audit show") == log);
    CHECK_HAS(output_of("clhsm audit verify"), "is whole: 4 entries");
}

TEST_CASE_METHOD(Administration, "A log that is edited, cut, added to or rewritten is named, and stays so",
                 "[programs]") {
    const std::string whole = read_file(store);
    for (const auto& [edit, fault] :
         {std::pair("UPDATE audit SET role = 'so' WHERE sequence = 2", "entry 2 has been changed"),
          {"DELETE FROM audit WHERE sequence = 2", "entry 2 is missing"},
          {"DELETE FROM audit WHERE sequence = 3", "cut short"},
          {"INSERT INTO audit VALUES (0, 4, 0, '', '', '', x'', x'')", "entry 4 has been added"}}) {
        emulator::Database(store).script(edit);
        CHECK_HAS(complaint("clhsm audit verify", 1), fault);
        write_file(store, whole);
    }

    forge_log([](std::vector<emulator::AuditEntry>& entries) { entries.pop_back(); });
    CHECK_HAS(complaint("clhsm audit verify", 1), "its signature is wrong");
    CHECK_HAS(output_of("CLHSM_PIN= CLHSM_SO_PIN= setsid -w clhsm audit verify"), "signature was not checked");
    output_of("clhsm key generate --hn-id 2 --profile B");
    CHECK_HAS(complaint("clhsm audit verify", 1), "entry 3 says that the entries before it had been tampered with");
}

TEST_CASE_METHOD(Administration, "A backup brings back partitions, PINs, policy and log, and replaces nothing",
                 "[programs]") {
    output_of("clhsm partition policy --strict on");
    LoggedIn::prepare(home, 4);
    emulator::Store file(home);
    emulator::rename_partition(file, emulator::authenticate(file, 4, CKU_SO, bytes_of(so_pin)), bytes_of("other"));
    const std::string partitions = output_of("clhsm partition list");
    output_of("clhsm backup saved");
    CHECK(read_file(directory.path() / "saved").find("home-network") == std::string::npos);
    CHECK_HAS(complaint("clhsm backup saved"), "exists already");
    {
        const Setting elsewhere("CLHSM_HOME", directory.path() / "elsewhere");
        CHECK_HAS(output_of("CLHSM_PIN= CLHSM_SO_PIN= clhsm restore saved"), "Restored partition 'other' in slot 4");
        CHECK(output_of("clhsm partition list") == partitions);
        CHECK(output_of("clhsm suci decrypt --partition test", example_suci) == "imsi-274012001002086\n");
        CHECK_HAS(output_of("clhsm audit verify --partition test"), "is whole: 5 entries");
    }

    const auto on_test = [&](const std::string& command) { return "clhsm " + command + " --partition test"; };
    output_of(on_test("key delete --hn-id 1 --yes") + " && " + on_test("key generate --hn-id 1 --profile B"));
    CHECK_HAS(complaint("clhsm restore saved", 1), "name it with --partition");
    CHECK_HAS(complaint(on_test("restore saved"), 1), "another key has its id");
    output_of(on_test("key delete --hn-id 1 --yes") + " && " + on_test("key generate --hn-id 9 --profile B"));
    CHECK_HAS(output_of(on_test("restore saved --yes")), "Objects added to it: 2.");
    CHECK(output_of(on_test("key list") + " | cut -c1") == "h\n1\n9\n");
}

TEST_CASE_METHOD(Administration, "A backup that is cut short, changed or under another passphrase is named",
                 "[programs]") {
    output_of("clhsm backup saved");
    const Setting elsewhere("CLHSM_HOME", directory.path() / "elsewhere");
    const std::string whole = read_file(directory.path() / "saved");
    CHECK_HAS(complaint("CLHSM_BACKUP_PASSPHRASE=other clhsm restore saved"), "the passphrase is wrong");
    put("cut", whole.substr(0, whole.size() - 1));
    CHECK_HAS(complaint("clhsm restore cut"), "'cut': the backup is damaged: it has been cut short");
    CHECK_HAS(complaint("clhsm restore home/store.db"), "no clhsm backup");
    CHECK(!std::filesystem::exists(directory.path() / "elsewhere"));

    std::size_t unnoticed = 0;
    for (std::size_t at = 0; at < whole.size(); at++) {
        std::string changed = whole;
        changed[at] ^= 4;
        for (const std::string& damaged : {changed, whole.substr(0, at)})
            unnoticed += thrown_by([&] { emulator::check_backup(bytes_of(damaged)); }).empty() ? 1U : 0U;
    }
    CHECK(unnoticed == 0);

    // The checksum is only for telling the causes apart. The seal is what a forger cannot mend.
    Bytes forged = to_bytes(bytes_of(whole));
    forged[forged.size() / 2] ^= 1;
    const emulator::Digest checksum = emulator::digest_of({ByteView(forged).subspan(32, forged.size() - 32 - 40)});
    std::copy(checksum.begin(), checksum.end(), forged.end() - 32);
    emulator::check_backup(forged);
    CHECK_HAS(thrown_by([&] { emulator::open_backup(forged, bytes_of("correct horse")); }), "has been changed");
}

} // namespace clhsm::test
